import React, { useEffect, useState } from 'react';

function LogWatering() {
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

function ShowFrostWarning() {
  const [low, setLow] = useState(null);

  useEffect(() => {
    async function load() {
      const response = await fetch('/api/forecast');
      return (await response.json()).tonight.low;
    }
    load().then(setLow, () => setLow(null));
  }, []);

  if (low === null) return <p>No forecast yet</p>;
  return low > 0 ? <p>No frost tonight</p> : <p role="alert">Cover your plants: {low} degrees tonight</p>;
}

export default function App() {
  return (
    <main>
      <LogWatering />
      <ShowFrostWarning />
    </main>
  );
}
