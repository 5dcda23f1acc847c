-- The part of Hammerspoon's API that tailbell uses. An unknown method or attribute is an error.
is_live = false
canvases, hotkeys = {}, {}

local ATTRIBUTES = {
  type = "string", action = "string", roundedRectRadii = "table", fillColor = "table", strokeColor = "table",
  strokeWidth = "number", text = "string", textSize = "number", textColor = "table", textLineBreak = "string",
  frame = "table",
}
local open = io.open
function io.open(...)
  return is_live and open(...) or nil
end

local Canvas = {}
Canvas.__index = Canvas
for _, name in ipairs({ "level", "behaviorAsLabels", "clickActivating", "canvasMouseEvents" }) do
  Canvas[name] = function(self) return self end
end
function Canvas:topLeft(point) self.place = point end
function Canvas:mouseCallback(callback) self.on_mouse = callback end
function Canvas:appendElements(elements)
  for _, element in ipairs(elements) do
    for name, value in pairs(element) do assert(ATTRIBUTES[name] == type(value), name) end
    if element.text then table.insert(self.texts, element.text) end
  end
end
function Canvas:show()
  if is_live then print("show", self.number, table.unpack(self.texts)) end
end
function Canvas:hide()
  if is_live then print("hide", self.number) end
end

hs = { canvas = {}, screen = {}, hotkey = {} }
function hs.canvas.new(frame)
  table.insert(canvases, setmetatable({ number = #canvases + 1, frame = frame, texts = {} }, Canvas))
  return canvases[#canvases]
end
function hs.screen.mainScreen()
  return { frame = function() return { x = 0, y = 25, w = 1440, h = 875 } end }
end
function hs.hotkey.bind(modifiers, key, action)
  local name = table.concat(modifiers, "+") .. "+" .. key
  hotkeys[name] = action
  return { delete = function() hotkeys[name] = nil end }
end

function click(number, x, y)
  canvases[number].on_mouse(canvases[number], "mouseDown", "_canvas_", x, y)
end
