// What the server put in the page's shell.

export const { page, subject, csrf, isAnalyst, isAdmin, keyName, plotly, vocabulary } = JSON.parse(
  document.getElementById("context").textContent,
);

export const query = new URLSearchParams(location.search);
