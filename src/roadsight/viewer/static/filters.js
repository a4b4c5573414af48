import { $, colour } from "./common.js";

function addChip(group, name, value) {
  const chip = Object.assign(document.createElement("label"), { className: "chip" });
  chip.append(Object.assign(document.createElement("input"), { type: "checkbox", name, value }), value.replaceAll("_", " "));
  return $(group).appendChild(chip);
}

/** Offer only the filters that these results can answer. */
export function setUpFilters(overview, onChange) {
  for (const band of overview.bands) {
    addChip("bands", "band", band).style.setProperty("--kind", colour(band.replace(" ", "-")));
  }
  for (const tag of overview.tags) addChip("tags", "tag", tag);
  $("filters").elements.motion.hidden = !overview.has_motion;
  $("in-area").hidden = !overview.extent;
  if (!overview.has_dates) for (const dated of document.querySelectorAll(".dated")) dated.remove();
  $("filters").oninput = onChange;
  $("filters").onsubmit = (event) => event.preventDefault();
}

export const isAreaFiltered = () => $("in-area").firstElementChild.checked;

export function filterQuery(area) {
  const query = new URLSearchParams([...new FormData($("filters"))].filter(([, value]) => value));
  if (isAreaFiltered()) for (const edge of area) query.append("area", edge);
  return query;
}
