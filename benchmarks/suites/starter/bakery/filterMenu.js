import React, { useEffect, useState } from 'react';

export default function FilterMenu() {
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
