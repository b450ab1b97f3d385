// Plays a trial's videos in step, and lets only a whole answer be sent.
// Without this script the forms still work, and each video has its own controls.
"use strict";

const CLOSE_ENOUGH = 0.03; // seconds
const FAR_AHEAD = 0.2;
const STALLED = 5000; // milliseconds without a byte
const ARROW_SCROLL = { ArrowUp: -40, ArrowDown: 40 }; // pixels

const byId = (id) => document.getElementById(id);

// Ignore presses for a moment, as a new page does. Call it whenever the page moves by itself.
function cover() {
  for (const animation of byId("cover").getAnimations()) animation.currentTime = 0;
}

function reveal(element) {
  element.scrollIntoView({ block: "center" });
  cover();
}

// A video that is fetched whole before it plays, so that it cannot stall half way.
class Download {
  constructor(video) {
    this.video = video;
    this.address = video.src;
    video.controls = false;
    video.removeAttribute("src");
    video.load();
    video.preload = "auto";
    this.start();
  }

  start() {
    this.request?.abort();
    this.arrived = false;
    this.lastHeard = performance.now();
    const request = (this.request = new XMLHttpRequest());
    request.open("GET", this.address);
    request.responseType = "blob";
    request.onprogress = () => (this.lastHeard = performance.now());
    request.onload = () => {
      this.arrived = request.status === 200;
      if (this.arrived) this.video.src = URL.createObjectURL(request.response);
    };
    request.send();
  }

  get ready() {
    return this.arrived && !this.video.error;
  }

  get failed() {
    if (this.request.readyState === XMLHttpRequest.DONE) return !this.ready;
    return performance.now() - this.lastHeard > STALLED;
  }
}

class Player {
  constructor(videos) {
    this.videos = videos;
    this.downloads = videos.map((video) => new Download(video));
    this.wanted = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    byId("replay").addEventListener("click", () => this.replay());
    byId("pause").addEventListener("click", () => this.toggle());
    for (const video of videos) video.parentElement.addEventListener("click", () => this.toggle());
    byId("player").hidden = false;
    setInterval(() => this.update(), 40);
  }

  get state() {
    if (this.downloads.some((download) => download.failed)) return "failed";
    if (!this.downloads.every((download) => download.ready)) return "loading";
    return this.wanted && !this.videos.every((video) => video.ended) ? "playing" : "stopped";
  }

  // Whether every video is whole, and has been playing.
  get watched() {
    return this.downloads.every(({ ready, video }) => ready && video.played.length);
  }

  toggle() {
    if (this.state === "failed" || this.videos.every((video) => video.ended)) return this.replay();
    this.wanted = this.state !== "playing";
    this.update();
  }

  replay() {
    // The trial was answered in another tab, and its videos are served no more.
    if (this.downloads.some(({ request }) => request.status === 404)) return location.reload();
    for (const download of this.downloads) {
      if (download.failed) download.start();
      download.video.currentTime = 0;
    }
    this.wanted = true;
    this.update();
  }

  update() {
    const state = this.state;
    const pause = byId("pause");
    if (state === "playing") this.keepInStep();
    else for (const video of this.videos) video.pause();
    if (state === document.body.dataset.state) return;
    if (document.body.dataset.state === "failed") cover();
    document.body.dataset.state = state;
    pause.textContent = state === "playing" ? pause.dataset.pause : pause.dataset.play;
    byId("unloaded").hidden = state !== "failed";
    if (state === "failed") reveal(byId("unloaded"));
  }

  // Those ahead wait for the last, since a seek would show as a jump.
  keepInStep() {
    const running = this.videos.filter((video) => !video.ended);
    const last = Math.min(...running.map((video) => video.currentTime));
    for (const video of running) {
      const lead = video.currentTime - last;
      video.playbackRate = lead > CLOSE_ENOUGH ? 0.8 : 1;
      if (lead > FAR_AHEAD) video.pause();
      else if (lead <= CLOSE_ENOUGH && video.paused) this.play(video);
    }
  }

  play(video) {
    video.play().catch((error) => {
      if (error.name === "NotAllowedError") this.wanted = false; // the browser wants a click first
    });
  }
}

function sendOnlyWholeAnswers(form, player) {
  form.addEventListener("submit", (event) => {
    const skipped = form.querySelector("input:invalid");
    if (player && !player.watched) {
      event.preventDefault();
      reveal(byId("unloaded").hidden ? player.videos[0] : byId("unloaded"));
      player.wanted = true;
    } else if (skipped) {
      event.preventDefault();
      skipped.closest(".question").before(byId("skipped"));
      byId("skipped").hidden = false;
      skipped.focus({ preventScroll: true });
      reveal(byId("skipped"));
    }
  });
}

// An arrow key changes the choice that has the focus. Someone who clicked that choice means to scroll.
function scrollWithArrowsAfterClicks(form) {
  let clicked = false;
  addEventListener("pointerdown", () => (clicked = true));
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") clicked = false;
    if (clicked && event.key in ARROW_SCROLL && form.contains(event.target)) {
      event.preventDefault();
      scrollBy(0, ARROW_SCROLL[event.key]);
    }
  });
}

const videos = [...document.querySelectorAll("video")];
for (const form of document.forms) {
  sendOnlyWholeAnswers(form, videos.length ? new Player(videos) : null);
  scrollWithArrowsAfterClicks(form);
}
byId("next-question")?.addEventListener("click", () => reveal(byId("confidence")));
byId("cover").addEventListener("pointerdown", cover); // however long a run of presses goes on

// Back and reload show where the participant is now: from its top, and without an old message.
history.scrollRestoration = "manual";
history.replaceState(null, "", location.pathname);
addEventListener("pageshow", (event) => event.persisted && location.reload());
