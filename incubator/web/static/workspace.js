// Every page works without this, apart from what moves by itself.
document.addEventListener("click", (event) => event.target.closest("[data-back]") && history.back());
