import React, { useEffect, useState } from 'react';

export default function ShowFrostWarning() {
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
