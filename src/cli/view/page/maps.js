// The heap by address, at both moments. An address has the same square in each map.
"use strict";

const MAP_HEIGHT = 300; // pixels to aim for

// The bytes of each part, by the number of the square that they lie in.
function squaresOf(map, squareBytes) {
  const squares = new Map();
  const columns = PARTS.map(part => map.parts.indexOf(part) + 1);
  for (const region of map.regions) {
    let address = Number(region.start);
    for (const run of region.runs) {
      const bytes = columns.map(column => (column ? (run[column] * map.cell_bytes) / map.scale : 0));
      for (let cell = 0; cell < run[0]; cell++, address += map.cell_bytes) {
        const number = Math.floor(address / squareBytes);
        const sofar = squares.get(number);
        if (bytes.some(Boolean)) squares.set(number, sofar?.map((n, i) => n + bytes[i]) ?? bytes);
      }
    }
  }
  return squares;
}

// A square is filled from the bottom with whole pixels, so that a few holes still show.
function paintSquare(context, colours, shares, left, top, side) {
  let filled = 0;
  shares.reduce((below, share, part) => {
    const end = Math.min(Math.round((below + share) * side * side), side * side);
    context.fillStyle = colours[part];
    while (filled < end) {
      const column = filled % side;
      const length = Math.min(side - column, end - filled);
      context.fillRect(left + column, top + side - 1 - Math.floor(filled / side), length, 1);
      filled += length;
    }
    return below + share;
  }, 0);
}

function drawMap(canvas, squares, { numbers, squareBytes, width }) {
  const pitch = Math.min(Math.max(Math.round(Math.sqrt((width * MAP_HEIGHT) / numbers.length)), 3), 24);
  const side = pitch > 6 ? pitch - 1 : pitch;
  const across = Math.floor(width / pitch);
  canvas.width = across * pitch;
  canvas.height = Math.ceil(numbers.length / across) * pitch;
  const style = getComputedStyle(canvas);
  const colours = PARTS.map(part => style.getPropertyValue(`--${part}`));
  const context = canvas.getContext("2d");
  numbers.forEach((number, i) => {
    const shares = squares.get(number)?.map(bytes => bytes / squareBytes) ?? [];
    paintSquare(context, colours, shares, (i % across) * pitch, Math.floor(i / across) * pitch, side);
  });

  addTip(canvas, event => {
    const number = numbers[Math.floor(event.offsetY / pitch) * across + Math.floor(event.offsetX / pitch)];
    if (number === undefined) return null;
    const bytes = squares.get(number);
    const line = (part, i) => (bytes[i] ? [swatch(part), `${part} ${showShare(bytes[i], squareBytes)}`] : "");
    return [`${showBytes(squareBytes, 0)} at 0x${(number * squareBytes).toString(16)}`,
            ...(bytes ? PARTS.map(line).reverse() : ["not resident"])];
  });
}

function drawMaps() {
  const moments = Object.keys(MOMENTS).filter(moment => data[moment].heap_map);
  if (!moments.length) return;
  const squareBytes = highest(moments, moment => data[moment].heap_map.cell_bytes);
  const maps = moments.map(moment => squaresOf(data[moment].heap_map, squareBytes));
  const numbers = [...new Set(maps.flatMap(map => [...map.keys()]))].sort((a, b) => a - b);
  const figures = moments.map(moment => {
    const { total, holes } = data[moment];
    const caption = `${MOMENTS[moment]}: ${showBytes(total)}, of which ${showBytes(holes)} in holes`;
    return element("figure", {}, element("figcaption", {}, caption), element("canvas", {}));
  });
  byId("maps-pair").replaceChildren(...figures);
  const width = Math.max(figures[0].clientWidth, 100);
  figures.forEach((figure, i) => drawMap(figure.lastChild, maps[i], { numbers, squareBytes, width }));
  byId("maps-note").textContent =
    `Each square is ${showBytes(squareBytes, 0)} of addresses, in reading order and in the same ` +
    "place in both maps. Blank is not resident; addresses that are blank in both are left out.";
}
