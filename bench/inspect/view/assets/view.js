// The server draws every panel. This keeps the clock, and swaps in what has changed.
const [play, position, clock, speed, follow, gone, traces] =
  ["play", "position", "clock", "speed", "follow", "gone", "traces"].map((id) => document.getElementById(id));

const framePauseMS = 250;
const drawn = new Map();
let playing = !position; // a recording opens paused
let chosenTrace = 0;
let stale = true;

function setPlaying(value) {
  playing = value;
  play.textContent = playing ? "Pause" : "Play";
}

function choose(number) {
  chosenTrace = number;
  follow.hidden = number === 0;
  stale = true;
}

function advance(elapsedMS) {
  position.valueAsNumber += elapsedMS * speed.value;
  if (position.valueAsNumber >= position.max) setPlaying(false);
}

function showClock() {
  const ms = position.valueAsNumber;
  clock.value = `${Math.floor(ms / 60000)}:${(Math.floor(ms % 60000) / 1000).toFixed(3).padStart(6, "0")}`;
}

async function draw() {
  const query = new URLSearchParams({ at: position?.valueAsNumber.toFixed(3) ?? 0, trace: chosenTrace });
  const response = await fetch(`panels?${query}`);
  const panels = new DOMParser().parseFromString(await response.text(), "text/html").body;
  for (const { id, innerHTML } of panels.children) {
    if (drawn.get(id) !== innerHTML) document.getElementById(id).innerHTML = innerHTML;
    drawn.set(id, innerHTML);
  }
}

play.onclick = () => {
  if (position && !playing && position.valueAsNumber >= position.max) {
    position.value = 0;
    choose(0);
  }
  setPlaying(!playing);
};
follow.onclick = () => choose(0);
position?.addEventListener("input", () => {
  showClock();
  choose(0);
});
// A list that is redrawn between press and release would lose a click.
for (const type of ["pointerdown", "click"]) {
  traces.addEventListener(type, ({ target }) => {
    const entry = target.closest("button");
    if (entry) choose(Number(entry.value));
  });
}

setPlaying(playing);
for (let last = performance.now(); ; await new Promise((wake) => setTimeout(wake, framePauseMS))) {
  const elapsedMS = performance.now() - last;
  last += elapsedMS;
  if (!playing && !stale) continue;
  if (position) {
    if (playing) advance(elapsedMS);
    showClock();
  }
  stale = false;
  gone.hidden = await draw().then(() => true, () => false);
}
