// The results, as page.rs wrote them.

const data = JSON.parse(document.getElementById("data").textContent);
const { summary, solved } = data;
const portNames = summary.ports.map((port, index) => `port ${index + 1}${port.name ? ` ${port.name}` : ""}`);
