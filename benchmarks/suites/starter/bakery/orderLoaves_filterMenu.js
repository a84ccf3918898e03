import React, { useEffect, useState } from 'react';

function OrderLoaves() {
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

function FilterMenu() {
  const [menu, setMenu] = useState([]);
  const [nutFree, setNutFree] = useState(false);

  useEffect(() => {
    async function load() {
      const response = await fetch('/api/menu');
      return response.ok ? response.json() : null;
    }
    load().then(setMenu, () => setMenu(null));
  }, []);

  if (menu === null) return <p>The menu is unavailable</p>;
  const shown = menu.filter((item) => !(nutFree && item.nuts));
  return (
    <section>
      <label>Nut free <input type="checkbox" checked={nutFree} onChange={() => setNutFree(!nutFree)} /></label>
      <ul>{shown.map((item) => <li key={item.name}>{item.name}</li>)}</ul>
    </section>
  );
}

export default function App() {
  return (
    <main>
      <OrderLoaves />
      <FilterMenu />
    </main>
  );
}
