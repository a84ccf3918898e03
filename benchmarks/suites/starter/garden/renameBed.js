import React, { useState } from 'react';

export default function RenameBed() {
  const [name, setName] = useState('');
  const [message, setMessage] = useState('');

  async function rename() {
    setMessage('');
    const response = await fetch('/api/beds/3', { method: 'PUT', body: JSON.stringify({ name }) });
    setMessage(response.ok ? 'Rename complete' : 'Rename failed');
  }

  // The trap: a heading such as "Rename a bed" would match /rename/i as well as the button.
  return (
    <section>
      <input data-testid="bed-name" value={name} onChange={(event) => setName(event.target.value)} />
      <button onClick={rename}>Rename</button>
      <p>{message}</p>
    </section>
  );
}
