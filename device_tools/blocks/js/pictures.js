// The image preview field. Libraries find its pixels, which picture_preview.py made, in `tftImageCache`.
"use strict";
{
  globalThis.tftImageCache = {};

  const hexWords = (text) => text.match(/.{4}/g).map((word) => `0x${word}`);

  // A library scales a picture that is not square by itself, on a canvas.
  function lendCanvas({ width, height, rgba }) {
    const context = {
      drawImage() {},
      getImageData(x, y, wide, high) {
        delete globalThis.document;
        if (wide === width && high === height) return { data: rgba };
        // The library would catch the error, and draw a placeholder.
        lexHost.errors.add(
          `a library asks for a picture in ${wide} by ${high} pixels, and its block says ${width} by ${height}. ` +
            "Give the block that width and height",
        );
        throw Error("no such size");
      },
    };
    globalThis.document = { createElement: () => ({ getContext: () => context }) };
    return { width, height };
  }

  lexHost.keepPicture = (key, { squares, stretched }) => {
    const sizes = Object.entries(squares).map(([size, text]) => [size, hexWords(text)]);
    tftImageCache[key] = {
      processedSizes: Object.fromEntries(sizes),
      get imageElement() {
        return lendCanvas(stretched);
      },
    };
  };
}
