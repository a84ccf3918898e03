import React, { useState } from 'react';

export default function SuggestPurchase() {
  const [title, setTitle] = useState('');
  const [message, setMessage] = useState('');

  // The trap: an empty title must still be sent, because the error comes from the server.
  async function send() {
    const response = await fetch('/api/suggestions', { method: 'POST', body: JSON.stringify({ title }) });
    setMessage(response.ok ? 'Thank you for the suggestion' : (await response.json()).error);
  }

  return (
    <section>
      <label>Book title <input value={title} onChange={(event) => setTitle(event.target.value)} /></label>
      <button onClick={send}>Send</button>
      <p>{message}</p>
    </section>
  );
}
