-- A stack of alerts at the top right of the screen. This file is run anew for each call,
-- so what must last is in one global.
tailbell_state = tailbell_state or { alerts = {} }
local state = tailbell_state

local WIDTH, HEIGHT, GAP, PADDING, BUTTON = 380, 84, 10, 14, 30
local ACCENTS = { urgent = { red = 1, green = 0.62, blue = 0.04 }, normal = { white = 0.45 } }
local M = {}

local function arrange()
  local screen = hs.screen.mainScreen():frame()
  local rows = math.max(1, math.floor(screen.h / (HEIGHT + GAP)))
  for index, alert in ipairs(state.alerts) do
    local column, row = math.floor((index - 1) / rows), (index - 1) % rows
    alert.canvas:topLeft({
      x = screen.x + screen.w - (column + 1) * (WIDTH + GAP),
      y = screen.y + GAP + row * (HEIGHT + GAP),
    })
  end

  -- Option+Esc is taken only while there is something to dismiss.
  if #state.alerts > 0 and not state.hotkey then
    state.hotkey = hs.hotkey.bind({ "alt" }, "escape", function()
      while state.alerts[1] do
        M.withdraw(state.alerts[1].token)
      end
    end)
  elseif #state.alerts == 0 and state.hotkey then
    state.hotkey:delete()
    state.hotkey = nil
  end
end

local function report_click(token, pipe_path)
  local pipe = io.open(pipe_path, "r+")
  if pipe then
    pipe:write(token, "\n")
    pipe:close()
  end
end

local function label(text, size, white, line_break, frame)
  return {
    type = "text", text = text, textSize = size, textColor = { white = white }, textLineBreak = line_break, frame = frame,
  }
end

function M.probe()
  return "ready"
end

-- Returns the place that the alert had in the stack, if it was there.
local function remove(token)
  for index, alert in ipairs(state.alerts) do
    if alert.token == token then
      alert.canvas:hide()
      table.remove(state.alerts, index)
      return index
    end
  end
end

function M.withdraw(token)
  remove(token)
  arrange()
end

local function insert(index, token, title, body, urgency, pipe_path)
  local canvas = hs.canvas.new({ x = 0, y = 0, w = WIDTH, h = HEIGHT })
  canvas:appendElements({
    {
      type = "rectangle", action = "strokeAndFill", roundedRectRadii = { xRadius = 12, yRadius = 12 },
      fillColor = { white = 0.12, alpha = 0.96 }, strokeColor = ACCENTS[urgency], strokeWidth = 2,
    },
    label(title, 15, 1, "truncateTail", { x = PADDING, y = 10, w = WIDTH - PADDING - BUTTON, h = 22 }),
    label(body, 12, 0.8, "wordWrap", { x = PADDING, y = 36, w = WIDTH - 2 * PADDING, h = HEIGHT - 42 }),
    label("×", 18, 0.8, "clip", { x = WIDTH - BUTTON + 6, y = 4, w = BUTTON - 6, h = BUTTON - 4 }),
  })
  canvas:level("floating")
  canvas:behaviorAsLabels({ "canJoinAllSpaces", "fullScreenAuxiliary" })
  canvas:clickActivating(false)
  canvas:canvasMouseEvents(true, false)
  canvas:mouseCallback(function(_, _, _, x, y)
    local is_close_button = x > WIDTH - BUTTON and y < BUTTON
    if not is_close_button then
      report_click(token, pipe_path)
    end
    M.withdraw(token)
  end)
  table.insert(state.alerts, index, { token = token, canvas = canvas })
  arrange()
  canvas:show()
end

function M.show(token, ...)
  remove(token)
  insert(#state.alerts + 1, token, ...)
end

function M.redraw(old_token, ...)
  local index = remove(old_token)
  if index then
    insert(index, ...)
  end
end

return M
