import React, { useState } from 'react';

export default function ReportSighting() {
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
