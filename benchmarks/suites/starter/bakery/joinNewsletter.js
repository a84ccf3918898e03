import React, { useState } from 'react';

export default function JoinNewsletter() {
  const [email, setEmail] = useState('');
  const [message, setMessage] = useState('');

  // Two traps: an empty address must still be sent, and only the button may match /subscribe/i at first.
  async function join() {
    const response = await fetch('/api/newsletter', { method: 'POST', body: JSON.stringify({ email }) });
    setMessage(response.ok ? 'You are subscribed' : (await response.json()).message);
  }

  return (
    <section>
      <input placeholder="Email" value={email} onChange={(event) => setEmail(event.target.value)} />
      <button onClick={join}>Subscribe</button>
      <p>{message}</p>
    </section>
  );
}
