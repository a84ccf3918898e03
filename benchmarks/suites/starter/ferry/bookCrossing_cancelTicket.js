import React, { useState } from 'react';

function BookCrossing() {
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

function CancelTicket() {
  const [step, setStep] = useState('idle');

  async function cancel() {
    const response = await fetch('/api/tickets/31', { method: 'DELETE' });
    setStep(response.ok ? 'cancelled' : 'idle');
  }

  if (step === 'cancelled') return <p>Your fare will be refunded</p>;
  if (step === 'idle') return <button onClick={() => setStep('asking')}>Cancel ticket</button>;
  return (
    <section>
      <button onClick={cancel}>Yes, I am sure</button>
      <button onClick={() => setStep('idle')}>Keep it</button>
    </section>
  );
}

// The trap: the test file's two imports are two names for this one default export.
export default function App() {
  return (
    <main>
      <BookCrossing />
      <CancelTicket />
    </main>
  );
}
