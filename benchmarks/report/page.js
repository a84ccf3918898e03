// Search and paging for the tables that list every task. Cells are only ever set as text.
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

for (const listing of document.querySelectorAll(".listing")) {
  const find = (selector) => listing.querySelector(selector);
  const rows = JSON.parse(find("script").textContent);
  const kinds = [...listing.querySelectorAll("th")].map((heading) => heading.className);
  let texts;
  let matches = rows;

  function show(first) {
    const page = matches.slice(first, first + PAGE_SIZE);
    const body = find("tbody");
    body.replaceChildren();
    for (const row of page) {
      const line = body.insertRow();
      row.forEach((text, index) => fill(Object.assign(line.insertCell(), { className: kinds[index] }), text));
    }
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
    texts ??= rows.map((row) => row.join("\n").toLowerCase());
    matches = rows.filter((_, index) => words.every((word) => texts[index].includes(word)));
    show(0);
  });
  show(0);
}
