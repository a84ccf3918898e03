import React, { useState } from 'react';

export default function BookCrossing() {
  const [destination, setDestination] = useState('');
  const [message, setMessage] = useState('');

  async function book() {
    const response = await fetch('/api/crossings', { method: 'POST', body: JSON.stringify({ destination }) });
    const { reference, reason } = await response.json();
    setMessage(response.ok ? `Your reference is ${reference}` : `Sorry: ${reason}`);
  }

  return (
    <section>
      <label>
        Destination <input value={destination} onChange={(event) => setDestination(event.target.value)} />
      </label>
      <button onClick={book}>Book</button>
      <p>{message}</p>
    </section>
  );
}
