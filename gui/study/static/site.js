// Plays a trial's videos in step. Without this script the forms still work, and each video has its own controls.
"use strict";

const CLOSE_ENOUGH = 0.03; // seconds
const FAR_AHEAD = 0.2;
const DOUBLE_CLICK = 2000; // milliseconds

function ignoreDoubleClicks(form) {
  let sent = -Infinity;
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - sent < DOUBLE_CLICK) event.preventDefault();
    else sent = event.timeStamp;
  });
}

function playInStep(videos) {
  const pause = document.getElementById("pause");
  let playing = false;

  function setPlaying(wanted) {
    playing = wanted;
    pause.textContent = playing ? pause.dataset.pause : pause.dataset.play;
    for (const video of videos) {
      if (playing) play(video);
      else video.pause();
    }
  }

  function play(video) {
    if (!video.paused || video.ended || video.error) return;
    video.play().catch((error) => {
      if (error.name === "NotAllowedError") setPlaying(false); // the browser wants a click first
    });
  }

  function replay() {
    for (const video of videos) {
      if (video.error) video.load();
      video.currentTime = 0;
    }
    setPlaying(true);
  }

  // Those ahead wait for the last, since seeking would stall a slow connection further.
  function keepInStep() {
    const failed = videos.some((video) => video.error);
    document.getElementById("unloaded").hidden = !failed;
    if (!playing) return;
    const running = videos.filter((video) => !video.ended);
    if (failed || !running.length) return setPlaying(false);
    const last = Math.min(...running.map((video) => video.currentTime));
    for (const video of running) {
      const lead = video.currentTime - last;
      video.playbackRate = lead > CLOSE_ENOUGH ? 0.8 : 1;
      if (lead > FAR_AHEAD) video.pause();
      else if (lead <= CLOSE_ENOUGH) play(video);
    }
  }

  for (const video of videos) {
    video.controls = false;
    video.addEventListener("click", () => video.parentElement.querySelector("input").click());
  }
  document.getElementById("replay").addEventListener("click", replay);
  pause.addEventListener("click", () => {
    if (!playing && videos.some((video) => video.ended || video.error)) replay();
    else setPlaying(!playing);
  });
  document.getElementById("player").hidden = false;
  setInterval(keepInStep, 40);
  setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
}

document.querySelectorAll("form").forEach(ignoreDoubleClicks);
if (document.querySelector("video")) playInStep([...document.querySelectorAll("video")]);
// Going back must show where the participant is now, not a remembered page.
addEventListener("pageshow", (event) => event.persisted && location.reload());
