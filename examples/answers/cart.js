import React, { useState } from 'react';

export default function Cart() {
  const [code, setCode] = useState('');
  const [message, setMessage] = useState('');

  async function send(url, payload, describe) {
    const response = await fetch(url, { method: 'POST', body: JSON.stringify(payload) });
    const body = await response.json();
    setMessage(response.ok ? describe(body) : body.error);
  }

  return (
    <div>
      <button onClick={() => send('/api/cart/items', {}, (body) => `Items: ${body.count}`)}>Add to cart</button>
      <label>
        Coupon
        <input value={code} onChange={(event) => setCode(event.target.value)} />
      </label>
      <button onClick={() => send('/api/cart/coupon', { code }, (body) => `${body.percent}% off`)}>Apply</button>
      <p role="status">{message}</p>
    </div>
  );
}
