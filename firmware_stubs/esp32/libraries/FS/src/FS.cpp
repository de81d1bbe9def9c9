#include "FS.h"

extern "C" {
SIM_IMPORT(files.mount) bool host_files_mount(int kind, bool formats_on_failure);
SIM_IMPORT(files.unmount) void host_files_unmount(int kind);
SIM_IMPORT(files.format) void host_files_format(int kind);
SIM_IMPORT(files.total_bytes) size_t host_files_total_bytes();
SIM_IMPORT(files.used_bytes) size_t host_files_used_bytes();
SIM_IMPORT(files.exists) bool host_files_exists(int kind, const char *path);
SIM_IMPORT(files.is_folder) bool host_files_is_folder(int kind, const char *path);
SIM_IMPORT(files.child) size_t host_files_child(const char *folder, const char *after, char *path, size_t room);
SIM_IMPORT(files.make_folder) bool host_files_make_folder(int kind, const char *path);
SIM_IMPORT(files.remove) bool host_files_remove(int kind, const char *path, bool as_folder);
SIM_IMPORT(files.rename) bool host_files_rename(int kind, const char *before, const char *after);
SIM_IMPORT(files.open) int host_files_open(int kind, const char *path, const char *mode, bool makes_folders);
SIM_IMPORT(files.write) size_t host_files_write(int handle, const void *data, size_t size);
SIM_IMPORT(files.read) size_t host_files_read(int handle, void *buffer, size_t room, bool moves_on);
SIM_IMPORT(files.seek) int host_files_seek(int handle, int offset, int whence);
SIM_IMPORT(files.size) size_t host_files_size(int handle);
SIM_IMPORT(files.flush) void host_files_flush(int handle);
SIM_IMPORT(files.close) void host_files_close(int handle);
}

namespace fs {

struct File::Shared {
  FS::Kind kind;
  String path;
  int handle;
  bool is_folder;
  int users = 1;
  String last_listed;
};

File &File::operator=(const File &other) {
  Shared *shared = other.shared_;
  if (shared) shared->users++;
  release();
  shared_ = shared;
  return *this;
}

void File::release() {
  if (shared_ && !--shared_->users) {
    host_files_close(shared_->handle);
    delete shared_;
  }
  shared_ = nullptr;
}

void File::close() {
  if (!shared_) return;
  host_files_close(shared_->handle);
  shared_->handle = 0;
  shared_->is_folder = false;
  release();
}

int File::handle() const { return shared_ ? shared_->handle : 0; }
File::operator bool() const { return handle() || isDirectory(); }
bool File::isDirectory() const { return shared_ && shared_->is_folder; }
const char *File::path() const { return shared_ ? shared_->path.c_str() : nullptr; }
const char *File::name() const { return shared_ ? strrchr(path(), '/') + 1 : nullptr; }
size_t File::size() const { return host_files_size(handle()); }
size_t File::position() const { return max(0, host_files_seek(handle(), 0, SeekCur)); }
bool File::seek(uint32_t offset, SeekMode mode) { return host_files_seek(handle(), offset, mode) >= 0; }
void File::flush() { host_files_flush(handle()); }
size_t File::write(const uint8_t *bytes, size_t count) { return host_files_write(handle(), bytes, count); }
size_t File::read(uint8_t *buffer, size_t size) { return host_files_read(handle(), buffer, size, true); }

int File::nextByte(bool moves_on) {
  uint8_t byte;
  return host_files_read(handle(), &byte, 1, moves_on) ? byte : -1;
}

String File::getNextFileName(bool *is_folder) {
  char found[256];
  size_t length = isDirectory() ? host_files_child(path(), shared_->last_listed.c_str(), found, sizeof found) : 0;
  if (!length) return "";
  shared_->last_listed = String(found, length);
  if (is_folder) *is_folder = host_files_is_folder(shared_->kind, shared_->last_listed.c_str());
  return shared_->last_listed;
}

File File::openNextFile(const char *mode) {
  String next = getNextFileName();
  return next.isEmpty() ? File() : FS(shared_->kind).open(next, mode);
}

void File::rewindDirectory() {
  if (shared_) shared_->last_listed.clear();
}

File FS::open(const String &path, const char *mode, bool makes_folders) {
  File file;
  int handle = host_files_open(kind_, path.c_str(), mode, makes_folders);
  if (handle || host_files_is_folder(kind_, path.c_str())) file.shared_ = new File::Shared{kind_, path, handle, !handle};
  return file;
}

bool FS::exists(const String &path) { return host_files_exists(kind_, path.c_str()); }
bool FS::remove(const String &path) { return host_files_remove(kind_, path.c_str(), false); }
bool FS::mkdir(const String &path) { return host_files_make_folder(kind_, path.c_str()); }
bool FS::rmdir(const String &path) { return host_files_remove(kind_, path.c_str(), true); }

bool FS::rename(const String &before, const String &after) {
  return host_files_rename(kind_, before.c_str(), after.c_str());
}

bool FlashFS::begin(bool formats_on_failure, const char *, uint8_t, const char *partition) {
  if (partition && strcmp(partition, "spiffs")) sim_not_simulated("A partition of your own");
  return host_files_mount(kind_, formats_on_failure);
}

void FlashFS::end() { host_files_unmount(kind_); }
size_t FlashFS::totalBytes() { return host_files_total_bytes(); }
size_t FlashFS::usedBytes() { return host_files_used_bytes(); }

bool FlashFS::format() {
  host_files_format(kind_);
  return true;
}

}  // namespace fs
