const LEFT = 40, TOP = 8, BOTTOM = 166;

function clock(seconds) {
  const whole = Math.round(seconds), two = (value) => String(value).padStart(2, "0");
  const minutes = Math.floor(whole / 60), hours = Math.floor(minutes / 60);
  return `${hours ? `${hours}:${two(minutes % 60)}` : minutes}:${two(whole % 60)}`;
}

function add(svg, tag, attributes, text = "") {
  const element = document.createElementNS(svg.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return svg.appendChild(element);
}

function setUp(section, { bars, pictures }) {
  const svg = section.querySelector("svg"), tip = section.querySelector(".tip");
  const [title, detail, image, note] = tip.querySelectorAll("b, span, img, small");
  const duration = bars.at(-1)[1], floor = scale.low - 0.05 * (scale.top - scale.low);
  const x = (time) => LEFT + (time / duration) * (svg.clientWidth - LEFT);
  const y = (load) => BOTTOM - ((load - floor) / (scale.top - floor)) * (BOTTOM - TOP);
  let cursor, current = 0;

  function draw() {
    svg.replaceChildren();
    const power = 10 ** Math.floor(Math.log10((scale.top - floor) / 4));
    const step = [1, 2, 5, 10].map((n) => n * power).find((s) => (scale.top - floor) / s <= 5);
    for (let load = Math.ceil(floor / step) * step; load <= scale.top; load += step) {
      add(svg, "line", { x1: LEFT, x2: x(duration), y1: y(load), y2: y(load), stroke: "#e8ebef" });
      add(svg, "text", { x: LEFT - 6, y: y(load) + 4, "text-anchor": "end" }, +load.toPrecision(4));
    }
    for (const [from, until, , load, , status] of bars) {
      const width = x(until) - x(from), top = load === null ? TOP : y(load);
      add(svg, "rect", {
        x: x(from), y: top, width: width > 6 ? width - 1 : width + 0.3, height: BOTTOM - top,
        fill: load === null ? "#d5d9df" : load >= scale.high ? "var(--orange)" : "var(--blue)",
        opacity: status === "unfamiliar" ? 0.35 : 1,
      });
    }
    const high = y(scale.high);
    add(svg, "line", { x1: LEFT, x2: x(duration), y1: high, y2: high, stroke: "#1c2430", "stroke-dasharray": "4 4" });
    const ticks = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
    const tick = ticks.find((seconds) => x(seconds) - LEFT > 70) ?? duration / 4;
    for (let time = 0; x(time) < svg.clientWidth - 24; time += tick) {
      add(svg, "text", { x: x(time), y: BOTTOM + 18, "text-anchor": "middle" }, clock(time));
    }
    cursor = add(svg, "rect", { y: TOP, height: BOTTOM - TOP, width: 0, fill: "none", stroke: "#1c2430" });
  }

  function show(index) {
    current = Math.max(0, Math.min(bars.length - 1, index));
    const [from, until, start, load, percentile, status] = bars[current];
    title.textContent = load === null ? `Not scored: ${status}` : `Load ${load.toFixed(1)}`;
    detail.textContent = clock(start) + (load === null ? "" : ` · percentile ${Math.round(percentile)}`)
      + (status === "unfamiliar" ? " · unfamiliar" : "");
    const distance = (picture) => Math.abs(picture[0] - start);
    const nearest = pictures.reduce((a, b) => (distance(b) < distance(a) ? b : a), pictures[0]);
    image.hidden = !nearest || status === "damaged";
    if (nearest) image.src = `data:image/jpeg;base64,${nearest[1]}`;
    note.textContent = !image.hidden && distance(nearest) > 1 ? `Nearest picture: ${clock(nearest[0])}` : "";
    cursor.setAttribute("x", x(from));
    cursor.setAttribute("width", Math.max(2, x(until) - x(from)));
    tip.hidden = false;
    const right = x(until) + 24, fits = right + tip.offsetWidth <= section.clientWidth;
    tip.style.left = `${fits ? right : Math.max(0, x(from) - tip.offsetWidth + 8)}px`;
    tip.style.top = "20px";
  }

  svg.onpointermove = svg.onpointerdown = (event) => {
    const position = event.clientX - svg.getBoundingClientRect().left;
    show(bars.findLastIndex(([from]) => x(from) <= position));
  };
  svg.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) show(current + step);
  };
  svg.onblur = svg.onpointerleave = (event) => {
    if (event.pointerType === "touch") return;
    tip.hidden = true;
    cursor.setAttribute("width", 0);
  };
  new ResizeObserver(draw).observe(section);
  draw();
}

document.querySelectorAll(".timeline").forEach((section, index) => setUp(section, timelines[index]));
