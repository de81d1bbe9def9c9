// The boards that @wokwi/elements lacks. Sizes and pin places are in millimetres, as saved wire routes expect them.
import {
  GRID,
  METAL,
  MM,
  PLASTIC,
  circle,
  drawing,
  label,
  lamp,
  line,
  pads,
  pinLabels,
  pinRow,
  rect,
  svg,
} from "./svg.js";

// `left` and `right` list the pins from the top. `xs` is where the two rows are, and `y` where their first pins are.
const PICO = {
  title: "Pico",
  size: [20.9, 52.75],
  xs: [1.6, 19.3],
  y: 3.4,
  led: "#7dff3a",
  left: "GP0 GP1 GND.1 GP2 GP3 GP4 GP5 GND.2 GP6 GP7 GP8 GP9 GND.3 GP10 GP11 GP12 GP13 GND.4 GP14 GP15",
  right: "VBUS VSYS GND.8 3V3_EN 3V3 ADC_VREF GP28 GND.7 GP27 GP26 RUN GP22 GND.6 GP21 GP20 GP19 GP18 GND.5 GP17 GP16",
};
const ESP32_KITS = {
  "board-esp32-devkit-c-v4": {
    title: "ESP32",
    size: [27.9, 56.628],
    xs: [1.22, 26.66],
    y: 7.62,
    led: "#3d8bff",
    left: "3V3 EN VP VN 34 35 32 33 25 26 27 14 12 GND.1 13 D2 D3 CMD 5V",
    right: "GND.2 23 22 TX RX 21 GND.3 19 18 5 17 16 4 0 2 15 D1 D0 CLK",
  },
  "board-esp32-devkit-v1": {
    title: "ESP32",
    size: [28.2, 53],
    xs: [1.27, 26.8],
    y: 5.8,
    led: "#3d8bff",
    left: "EN VN VP D34 D35 D32 D33 D25 D26 D27 D14 D12 D13 GND.2 VIN",
    right: "D23 D22 TX0 RX0 D21 D19 D18 D5 TX2 RX2 D4 D2 D15 GND.1 3V3",
  },
  "board-esp32-c3-devkitm-1": {
    title: "C3",
    size: [25.4, 42.91],
    xs: [1, 24.2],
    y: 5.16,
    left: "GND.1 3V3.1 3V3.2 2 3 GND.2 RST GND.3 0 1 10 GND.4 5V.1 5V.2 GND.5",
    right: "GND.10 TX RX GND.9 9 8 GND.8 7 6 5 4 GND.7 18 19 GND.6",
  },
  "board-esp32-s2-devkitm-1": {
    title: "S2",
    size: [25.53, 59.29],
    xs: [1.33, 24.19],
    y: 6.22,
    left: "3V3 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 5V GND.1",
    right: "GND.2 RST 46 45 RX TX 42 41 40 39 38 37 36 35 34 33 26 21 20 19 18",
  },
  "board-esp32-s3-devkitc-1": {
    title: "S3",
    size: [25.527, 70.057],
    xs: [1.343, 24.19],
    y: 7.667,
    left: "3V3.1 3V3.2 RST 4 5 6 7 15 16 17 18 8 3 46 9 10 11 12 13 14 5V GND.1",
    right: "GND.2 TX RX 1 2 42 41 40 39 38 37 36 35 0 45 48 47 21 20 19 GND.3 GND.4",
  },
};

function headers({ size, xs, y, left, right }) {
  const rows = [left, right].map((names, side) => pinRow(names, xs[side] * MM, y * MM, 0, GRID));
  const shapes = [pads(rows.flat()), pinLabels(rows[0], 5, 0, { size: 5 }), pinLabels(rows[1], -5, 0, { size: 5 })];
  return { width: size[0] * MM, height: size[1] * MM, pins: rows.flat(), shapes };
}

function resetButton(x, y, send) {
  const button = svg("g", { cursor: "pointer" }, rect(x - 6, y - 5, 12, 10, METAL, 1.5), circle(x, y, 3.2, PLASTIC));
  button.addEventListener("click", () => send("reset", 1));
  return [button, label(x, y - 9, "RST", { size: 4.5 })];
}

function esp32Kit(kit, send) {
  const { width, height, pins, shapes } = headers(kit);
  const middle = width / 2;
  const power = lamp(middle - 12, height - 52, "#ff3b30");
  const led = kit.led && lamp(middle + 12, height - 52, kit.led);
  const body = [
    rect(0, 10, width, height - 12, "#263038", 4),
    rect(middle - 25, 0, 50, 82, "#11151a", 2),
    line(`M${middle - 20} 18V5h8v9h8V5h8v9h8V5h8v13`, "#a8893a", 1.4),
    rect(middle - 23, 23, 46, 56, METAL, 2),
    label(middle, 44, "ESP32", { size: 10, fill: PLASTIC }),
    kit.title !== "ESP32" && label(middle, 58, kit.title, { size: 10, fill: PLASTIC }),
    rect(middle - 14, height - 19, 28, 19, METAL, 2),
    resetButton(middle, height - 30, send),
  ];
  return drawing(width, height, pins, [body, shapes, power.element, led?.element], (state) => {
    power.set(1);
    led?.set(state.led);
  });
}

function pico(title) {
  const { width, height, pins, shapes } = headers(PICO);
  const middle = width / 2;
  const led = lamp(middle - 6, 29, PICO.led);
  const body = [
    rect(0, 5, width, height - 5, "#17743f", 3),
    rect(middle - 12, 0, 24, 20, METAL, 2),
    rect(middle - 11, 90, 22, 22, PLASTIC, 1),
    label(middle, 101, "RP2040", { size: 4.5 }),
    label(middle, 150, title, { size: 11, turn: -90 }),
  ];
  return drawing(width, height, pins, [body, shapes, led.element], (state) => led.set(state.led));
}

export const BOARDS = {
  ...Object.fromEntries(Object.entries(ESP32_KITS).map(([type, kit]) => [type, (_, send) => esp32Kit(kit, send)])),
  "wokwi-pi-pico": () => pico("Pico"),
  "board-pi-pico": () => pico("Pico"),
  "board-pi-pico-w": () => pico("Pico W"),
};
