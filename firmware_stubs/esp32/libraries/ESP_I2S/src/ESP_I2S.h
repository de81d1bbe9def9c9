// I2S as a Stream.
#pragma once
#include <Arduino.h>
#include <driver/i2s_pdm.h>
#include <driver/i2s_std.h>

#if SIM_CORE_VERSION == 2
#error "ESP_I2S.h is only in version 3 of the ESP32 core, and this build is for version 2"
#endif

typedef enum { I2S_MODE_STD, I2S_MODE_TDM, I2S_MODE_PDM_TX, I2S_MODE_PDM_RX } i2s_mode_t;
typedef enum { I2S_RX_TRANSFORM_NONE, I2S_RX_TRANSFORM_32_TO_16, I2S_RX_TRANSFORM_16_STEREO_TO_MONO } i2s_rx_transform_t;

class I2SClass : public Stream {
public:
  ~I2SClass() { end(); }
  void setPins(int8_t bclk, int8_t ws, int8_t dout, int8_t din = -1, int8_t mclk = -1) {
    pins_[I2S_MODE_STD] = {mclk, bclk, ws, dout, din};
  }
  void setPinsPdmTx(int8_t clk, int8_t dout0, int8_t dout1 = -1) { pins_[I2S_MODE_PDM_TX] = {-1, clk, dout1, dout0, -1}; }
  void setPinsPdmRx(int8_t clk, int8_t din0, int8_t din1 = -1, int8_t din2 = -1, int8_t din3 = -1) {
    pins_[I2S_MODE_PDM_RX] = {-1, clk, din1, -1, din0};
  }
  // The pins carry no signal to invert.
  void setInverted(bool bclk, bool ws, bool mclk = false) {}
  void setInvertedPdm(bool clk) {}

  bool begin(i2s_mode_t mode, uint32_t rate_hz, i2s_data_bit_width_t bits, i2s_slot_mode_t slots, int8_t slot_mask = -1) {
    if (mode == I2S_MODE_TDM) sim_not_simulated("I2S_MODE_TDM");
    const Pins &pins = pins_[mode];
    end();
    // Only the first port has PDM.
    i2s_chan_config_t config = I2S_CHANNEL_DEFAULT_CONFIG(mode == I2S_MODE_STD ? I2S_NUM_AUTO : I2S_NUM_0, I2S_ROLE_MASTER);
    if (!succeeds(i2s_new_channel(&config, pins.dout < 0 ? nullptr : &tx_.channel, pins.din < 0 ? nullptr : &rx_.channel))) {
      return false;
    }
    for (Side *side : {&tx_, &rx_}) {
      if (!side->channel) continue;
      if (!succeeds(sim_i2s_pins(side->channel, pins.mclk, pins.bclk, pins.ws, pins.dout, pins.din))) return false;
      if (!configure(*side, rate_hz, bits, slots)) return false;
    }
    return true;
  }
  bool end() {
    for (Side *side : {&tx_, &rx_}) {
      if (side->channel) i2s_channel_disable(side->channel), i2s_del_channel(side->channel);
      *side = {};
    }
    return true;
  }
  bool configureTX(uint32_t rate_hz, i2s_data_bit_width_t bits, i2s_slot_mode_t slots, int8_t slot_mask = -1) {
    return configure(tx_, rate_hz, bits, slots);
  }
  // Silence is the same after a transform, so only the size of a frame changes.
  bool configureRX(uint32_t rate_hz, i2s_data_bit_width_t bits, i2s_slot_mode_t slots,
                   i2s_rx_transform_t transform = I2S_RX_TRANSFORM_NONE) {
    bool narrows = transform == I2S_RX_TRANSFORM_32_TO_16, joins = transform == I2S_RX_TRANSFORM_16_STEREO_TO_MONO;
    if ((narrows && bits != I2S_DATA_BIT_WIDTH_32BIT) || (joins && slots != I2S_SLOT_MODE_STEREO)) return false;
    return configure(rx_, rate_hz, narrows ? I2S_DATA_BIT_WIDTH_16BIT : bits, joins ? I2S_SLOT_MODE_MONO : slots);
  }

  size_t readBytes(char *buffer, size_t size) {
    return succeeds(rx_.channel ? i2s_channel_read(rx_.channel, buffer, size, nullptr, getTimeout()) : ESP_FAIL) ? size : 0;
  }
  size_t write(const uint8_t *buffer, size_t size) override {
    size_t written = 0;
    succeeds(tx_.channel ? i2s_channel_write(tx_.channel, buffer, size, &written, getTimeout()) : ESP_FAIL);
    return written;
  }
  size_t write(uint8_t byte) override { return write(&byte, 1); }
  int available() override { return rx_.channel ? READ_CHUNK_BYTES : -1; }
  int peek() override { return -1; }
  int read() override {
    int sample = 0;
    return readBytes((char *)&sample, rx_.bits / 8) ? sample : -1;
  }
  int lastError() { return error_; }

  i2s_chan_handle_t txChan() { return tx_.channel; }
  uint32_t txSampleRate() { return tx_.rate_hz; }
  i2s_data_bit_width_t txDataWidth() { return tx_.bits; }
  i2s_slot_mode_t txSlotMode() { return tx_.slots; }
  i2s_chan_handle_t rxChan() { return rx_.channel; }
  uint32_t rxSampleRate() { return rx_.rate_hz; }
  i2s_data_bit_width_t rxDataWidth() { return rx_.bits; }
  i2s_slot_mode_t rxSlotMode() { return rx_.slots; }

  uint8_t *recordWAV(size_t seconds, size_t *size) {
    uint16_t frame_bytes = rx_.bits / 8 * rx_.slots;
    uint32_t bytes_per_second = rx_.rate_hz * frame_bytes, data_bytes = seconds * bytes_per_second;
    *size = 0;
    auto *wav = (Wav *)malloc(sizeof(Wav) + data_bytes);
    if (!wav || readBytes((char *)(wav + 1), data_bytes) < data_bytes) return free(wav), nullptr;
    *wav = {{'R', 'I', 'F', 'F'}, uint32_t(data_bytes + sizeof(Wav) - 8), {'W', 'A', 'V', 'E', 'f', 'm', 't', ' '}, 16, PCM,
            (uint16_t)rx_.slots, rx_.rate_hz, bytes_per_second, frame_bytes, (uint16_t)rx_.bits,
            {{'d', 'a', 't', 'a'}, data_bytes}};
    *size = sizeof(Wav) + data_bytes;
    return (uint8_t *)wav;
  }
  void playWAV(const uint8_t *data, size_t size) {
    auto *wav = (const Wav *)data;
    if (wav->format != PCM) return;
    const Chunk *chunk = &wav->first;
    while (memcmp(chunk->name, "data", 4)) chunk = (const Chunk *)((const uint8_t *)(chunk + 1) + chunk->bytes);
    configureTX(wav->rate_hz, (i2s_data_bit_width_t)wav->bits, (i2s_slot_mode_t)wav->slots);
    write((const uint8_t *)(chunk + 1), chunk->bytes);
  }
  bool playMP3(const uint8_t *data, size_t size) SIM_REFUSES

private:
  static constexpr int READ_CHUNK_BYTES = 1920, PCM = 1;
  struct Pins {
    int8_t mclk = -1, bclk = -1, ws = -1, dout = -1, din = -1;
  };
  struct Side {
    i2s_chan_handle_t channel = nullptr;
    uint32_t rate_hz = 0;
    i2s_data_bit_width_t bits = I2S_DATA_BIT_WIDTH_16BIT;
    i2s_slot_mode_t slots = I2S_SLOT_MODE_STEREO;
  };
  struct Chunk {
    char name[4];
    uint32_t bytes;
  };
  struct Wav {
    char riff[4];
    uint32_t riff_bytes;
    char wave_fmt[8];
    uint32_t format_bytes;
    uint16_t format, slots;
    uint32_t rate_hz, bytes_per_second;
    uint16_t frame_bytes, bits;
    Chunk first;
  };

  bool succeeds(esp_err_t error) { return (error_ = error) == ESP_OK; }
  bool configure(Side &side, uint32_t rate_hz, i2s_data_bit_width_t bits, i2s_slot_mode_t slots) {
    if (!side.channel) return false;
    if (side.rate_hz == rate_hz && side.bits == bits && side.slots == slots) return true;
    side = {side.channel, rate_hz, bits, slots};
    i2s_channel_disable(side.channel);
    return succeeds(sim_i2s_format(side.channel, rate_hz, bits, slots) ?: i2s_channel_enable(side.channel));
  }

  Pins pins_[I2S_MODE_PDM_RX + 1];
  Side tx_, rx_;
  esp_err_t error_ = ESP_OK;
};
