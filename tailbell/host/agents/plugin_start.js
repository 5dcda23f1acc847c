// Written by `tailbell install`, which overwrites any change. It passes the agent's events to tailbell's hook.
import { spawn } from "node:child_process"

const COMMANDS = FILLED_IN_BY_INSTALL
const [SHELL, ...ARGUMENTS] =
  process.platform === "win32"
    ? ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", COMMANDS.powershell]
    : ["/bin/sh", "-c", COMMANDS.posix]
const DEADLINE_MS = 5000
let queue = Promise.resolve()

function runHook(payload) {
  return new Promise((done) => {
    const hook = spawn(SHELL, ARGUMENTS, { stdio: ["pipe", "ignore", "ignore"], timeout: DEADLINE_MS, windowsHide: true })
    hook.on("error", done).on("close", done)
    hook.stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
}

// Runs the hook once all earlier ones have ended, so that events keep their order. The agent does not wait.
function sendToHook(payload) {
  queue = queue.then(() => runHook(payload)).catch(() => {})
}

// For the agent to await at its exit, or its last events would be lost.
function allSent() {
  return Promise.race([queue, new Promise((done) => setTimeout(done, DEADLINE_MS).unref())])
}

// An event of a shape that is new must not trouble the agent.
function harmless(handler) {
  return async (...given) => {
    try {
      await handler(...given)
    } catch {}
  }
}
