import React, { useState } from 'react';

export default function LogWatering() {
  const [litres, setLitres] = useState('');
  const [message, setMessage] = useState('');

  async function record() {
    const body = JSON.stringify({ litres: Number(litres) });
    const response = await fetch('/api/waterings', { method: 'POST', body }).catch(() => null);
    setMessage(response?.ok ? `${litres} litres recorded` : 'Could not record the watering');
  }

  return (
    <section>
      <input data-testid="litres-input" value={litres} onChange={(event) => setLitres(event.target.value)} />
      <button data-testid="log-button" onClick={record}>Record</button>
      <p>{message}</p>
    </section>
  );
}
