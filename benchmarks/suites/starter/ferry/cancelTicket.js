import React, { useState } from 'react';

export default function CancelTicket() {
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
