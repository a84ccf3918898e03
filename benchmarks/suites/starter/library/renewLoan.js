import React, { useState } from 'react';

export default function RenewLoan() {
  const [loan, setLoan] = useState('');
  const [message, setMessage] = useState('');

  async function renew() {
    const response = await fetch(`/api/loans/${loan}/renewals`, { method: 'POST' });
    if (!response.ok) return setMessage('Another reader is waiting for this book');
    setMessage(`Now due on ${(await response.json()).due}`);
  }

  return (
    <section>
      <label>Loan number <input value={loan} onChange={(event) => setLoan(event.target.value)} /></label>
      <button onClick={renew}>Renew</button>
      <p>{message}</p>
    </section>
  );
}
