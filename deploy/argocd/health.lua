-- Argo CD's health check for Functions and Invocations.
local status = obj.status or {}

local function holds(type)
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == type and condition.status == "True" then
      return condition
    end
  end
end

if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for Funcflow to see this spec" }
end

local message = status.message or ""
if status.phase == "Suspended" then
  return { status = "Suspended", message = message }
end
if holds("Stalled") then
  return { status = "Degraded", message = message }
end
if holds("Ready") then
  return { status = "Healthy", message = message }
end
return { status = "Progressing", message = message }
