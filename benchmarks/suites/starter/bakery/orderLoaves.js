import React, { useState } from 'react';

export default function OrderLoaves() {
  const [loaves, setLoaves] = useState('');
  const [sending, setSending] = useState(false);
  const [message, setMessage] = useState('');

  async function order() {
    setSending(true);
    const response = await fetch('/api/orders', { method: 'POST', body: JSON.stringify({ loaves }) });
    const total = response.ok && ((await response.json()).totalCents / 100).toFixed(2);
    setMessage(total ? `Total: $${total}` : 'The oven is off today');
    setSending(false);
  }

  return (
    <section>
      <label>Loaves <input value={loaves} onChange={(event) => setLoaves(event.target.value)} /></label>
      <button disabled={sending} onClick={order}>Place order</button>
      <p>{message}</p>
    </section>
  );
}
