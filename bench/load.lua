-- wrk script for the order baseline and for outboxd. It ends by printing one line of JSON.
--   wrk -s load.lua URL -- API_KEY orders SKUS LINES | repeats | events | steps STEP FILE_OF_ORDER_IDS
local token, next_request, prefix, sent = "", nil, "", 0

-- Keys arrive in no order, as random UUIDs do.
local function new_key()
  return string.format("%08x-%s-%d", math.random(0, 0x7fffffff), prefix, sent)
end

local function order(buyer, skus, count)
  local lines, first = {}, math.random(skus)
  for line = 1, count do
    lines[line] = string.format('{"sku":"SKU-%d","quantity":1}', (first + line * 7) % skus + 1)
  end
  return string.format('{"customer":{"email":"buyer%d@example.com"},"lines":[%s]}', buyer, table.concat(lines, ","))
end

local loads = {
  orders = function(skus, lines)
    return function() return "/v1/orders", new_key(), order(sent, tonumber(skus), tonumber(lines)) end
  end,
  repeats = function()
    return function() return "/v1/orders", prefix .. sent % 1000, order(sent % 1000, 1, 1) end
  end,
  events = function()
    local body = '{"type":"invoice.paid","key":"invoice-%d","data":{"note":"' .. string.rep("x", 430) .. '"}}'
    return function() return "/v1/events", new_key(), string.format(body, sent) end
  end,
  steps = function(step, file)
    local ids = io.lines(file)
    return function() return "/v1/orders/" .. assert(ids(), "too few orders") .. "/" .. step, new_key(), "{}" end
  end,
}

function init(args)
  token, next_request = args[1], loads[args[2]](args[3], args[4])
  prefix = io.open("/proc/sys/kernel/random/uuid"):read("*l"):sub(1, 18)
end

function request()
  sent = sent + 1
  local path, key, body = next_request()
  local headers = { ["Content-Type"] = "application/json", ["Idempotency-Key"] = key }
  headers.Authorization = "Bearer " .. token
  return wrk.format("POST", path, headers, body)
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"answered":%d,"refused":%d,"broken":%d,"seconds":%f,"p99_ms":%f}',
    summary.requests, errors.status, errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration / 1e6, latency:percentile(99) / 1000))
end
