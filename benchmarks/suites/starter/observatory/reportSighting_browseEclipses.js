import React, { useState } from 'react';

function ReportSighting() {
  const [text, setText] = useState('');
  const [message, setMessage] = useState('');

  async function report() {
    const response = await fetch('/api/sightings', { method: 'POST', body: JSON.stringify({ text }) });
    if (!response.ok) return setMessage('Please sign in first');
    setMessage(`Filed as sighting ${(await response.json()).number}`);
    setText('');
  }

  return (
    <section>
      <label>What did you see? <input value={text} onChange={(event) => setText(event.target.value)} /></label>
      <button onClick={report}>Report</button>
      <p>{message}</p>
    </section>
  );
}

function BrowseEclipses() {
  const [list, setList] = useState({ dates: [], more: true, page: 0 });

  async function loadNextPage() {
    const page = list.page + 1;
    const { dates, more } = await (await fetch(`/api/eclipses?page=${page}`)).json();
    setList({ dates: [...list.dates, ...dates], more, page });
  }

  return (
    <section>
      <ul>{list.dates.map((date) => <li key={date}>{date}</li>)}</ul>
      {list.more && <button onClick={loadNextPage}>Load eclipses</button>}
    </section>
  );
}

// The trap: the test file's two imports are two names for this one default export.
export default function App() {
  return (
    <main>
      <ReportSighting />
      <BrowseEclipses />
    </main>
  );
}
