// Files in flash, as LittleFS and SPIFFS offer them. They outlast resets.
#ifndef FS_H
#define FS_H
#include "Arduino.h"

#define FILE_READ "r"
#define FILE_WRITE "w"
#define FILE_APPEND "a"

namespace fs {

enum SeekMode { SeekSet, SeekCur, SeekEnd };

// Copies share one open file, which closes with the last of them.
class File : public Stream {
public:
  File() { _timeout = 0; }
  File(const File &other) : File() { *this = other; }
  File &operator=(const File &other);
  ~File() { release(); }

  operator bool() const;
  const char *path() const;
  const char *name() const;
  size_t size() const;
  size_t position() const;
  bool seek(uint32_t offset, SeekMode mode = SeekSet);
  void flush() override;
  void close();
  time_t getLastWrite() SIM_NOT_SIMULATED;

  size_t write(const uint8_t *bytes, size_t count) override;
  size_t write(uint8_t byte) override { return write(&byte, 1); }
  int available() override { return max(0, (int)(size() - position())); }
  int peek() override { return nextByte(false); }
  int read() override { return nextByte(true); }
  size_t read(uint8_t *buffer, size_t size);
  size_t readBytes(char *buffer, size_t size) override { return read((uint8_t *)buffer, size); }

  bool isDirectory() const;
  File openNextFile(const char *mode = FILE_READ);
  String getNextFileName(bool *is_folder = nullptr);
  void rewindDirectory();

private:
  friend class FS;
  struct Shared;
  int nextByte(bool moves_on);
  int handle() const;
  void release();

  Shared *shared_ = nullptr;
};

class FS {
public:
  enum Kind { LITTLE = 1, SPI_FLASH, CARD };
  constexpr explicit FS(Kind kind) : kind_(kind) {}

  File open(const String &path, const char *mode = FILE_READ, bool makes_folders = false);
  bool exists(const String &path);
  bool remove(const String &path);
  bool rename(const String &before, const String &after);
  bool mkdir(const String &path);
  bool rmdir(const String &path);

protected:
  Kind kind_;
};

class FlashFS : public FS {
public:
  using FS::FS;
  bool begin(bool formats_on_failure = false, const char *mount_point = nullptr, uint8_t most_open = 10,
             const char *partition = nullptr);
  void end();
  bool format();
  size_t totalBytes();
  size_t usedBytes();
};

}  // namespace fs

#ifndef FS_NO_GLOBALS
using fs::File;
using fs::FS;
using fs::SeekCur;
using fs::SeekEnd;
using fs::SeekMode;
using fs::SeekSet;
#endif
#endif
