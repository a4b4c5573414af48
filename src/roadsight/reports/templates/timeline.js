function addTips(section, bars) {
  const plot = section.querySelector(".plot"), tip = section.querySelector(".tip");
  const [title, detail, image] = tip.children, cursor = section.querySelector(".cursor");
  const duration = bars.at(-1)[1];
  let current = -1;

  function show(index) {
    current = Math.max(0, Math.min(bars.length - 1, index));
    const [from, until, heading, words, picture] = bars[current];
    const [left, right] = [from, until].map((time) => (time / duration) * plot.clientWidth);
    title.textContent = heading;
    detail.textContent = words;
    image.hidden = !picture;
    if (picture) image.src = picture;
    tip.hidden = cursor.hidden = false;
    cursor.style.cssText = `left: ${left}px; width: ${Math.max(2, right - left)}px`;
    const fits = right + 12 + tip.offsetWidth <= plot.clientWidth;
    tip.style.left = `${fits ? right + 12 : Math.max(-40, left - 12 - tip.offsetWidth)}px`;
  }

  plot.onpointermove = plot.onpointerdown = (event) => {
    const time = ((event.clientX - plot.getBoundingClientRect().left) / plot.clientWidth) * duration;
    show(bars.findLastIndex(([from]) => from <= time));
  };
  plot.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) show(current + step);
  };
  plot.onblur = plot.onpointerleave = (event) => {
    if (event.pointerType !== "touch") tip.hidden = cursor.hidden = true;
  };
}

document.querySelectorAll(".timeline").forEach((section, index) => addTips(section, tips[index]));
// The still under each clip is what prints, and serves as its poster.
for (const video of document.querySelectorAll("video")) video.poster = video.previousElementSibling.src;
