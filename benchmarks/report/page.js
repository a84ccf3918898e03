// Search and paging for long tables and for timelines. Their words are only ever set as text.
const PAGE_SIZE = 25;
const WRAPPED_LENGTH = 22;
const FOLDED_LENGTH = 160;

function fill(cell, text) {
  cell.classList.toggle("long", text.length > WRAPPED_LENGTH);
  if (text.length <= FOLDED_LENGTH) {
    cell.textContent = text;
    return;
  }
  const details = cell.appendChild(document.createElement("details"));
  details.appendChild(document.createElement("summary")).textContent = `${text.slice(0, 50)}…`;
  details.appendChild(document.createElement("p")).textContent = text;
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function paginate(listing, body, drawRow, wordsOf) {
  const find = (selector) => listing.querySelector(selector);
  const rows = JSON.parse(find("script").textContent);
  let texts;
  let matches = rows;

  function show(first) {
    const page = matches.slice(first, first + PAGE_SIZE);
    body.replaceChildren();
    page.forEach(drawRow);
    find("output").textContent = page.length
      ? `${first + 1}–${first + page.length} of ${matches.length.toLocaleString("en")}`
      : "Nothing matches";
    Object.assign(find(".previous"), { disabled: first === 0, onclick: () => show(first - PAGE_SIZE) });
    Object.assign(find(".next"), {
      disabled: first + PAGE_SIZE >= matches.length,
      onclick: () => show(first + PAGE_SIZE),
    });
  }

  find("input").addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    texts ??= rows.map((row) => wordsOf(row).join("\n").toLowerCase());
    matches = rows.filter((_, index) => words.every((word) => texts[index].includes(word)));
    show(0);
  });
  show(0);
}

for (const listing of document.querySelectorAll(".listing")) {
  const body = listing.querySelector("tbody");
  const kinds = [...listing.querySelectorAll("th")].map((heading) => heading.className);
  const drawRow = (row) => {
    const line = body.insertRow();
    row.forEach((text, index) => fill(Object.assign(line.insertCell(), { className: kinds[index] }), text));
  };
  paginate(listing, body, drawRow, (row) => row);
}

for (const listing of document.querySelectorAll(".timelines")) {
  const body = listing.querySelector(".lanes");
  const legend = new Map([...listing.querySelectorAll(".legend li")].map((li) => [li.dataset.kind, li.textContent]));
  const describe = ([, kind, clock, text]) => `${clock}  ${legend.get(kind)}${text && `: ${text}`}`;
  const drawLane = ([title, facts, command, ticks]) => {
    const lane = add(body, "details");
    const summary = add(lane, "summary");
    add(summary, "b", { textContent: title });
    add(summary, "span", { className: "facts", textContent: facts });
    const track = add(summary, "span", { className: "track" });
    for (const tick of ticks) {
      add(track, "span", { className: `tick ${tick[1]}`, title: describe(tick) }).style.left = `${tick[0]}%`;
    }
    add(lane, "code", { textContent: command });
    add(lane, "pre", { textContent: ticks.map(describe).join("\n") });
  };
  paginate(listing, body, drawLane, (lane) => [...lane.slice(0, 3), ...new Set(lane[3].map((tick) => describe(tick)))]);
}
