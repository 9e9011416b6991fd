# A web application's diet: records to JSON and back, grouped and rendered.
require "json"

total = 0
4.times do |round|
  records = Array.new(20_000) do |id|
    { "id" => id, "title" => "record #{id} of round #{round} " * (1 + id % 5),
      "tags" => Array.new(id % 8) { |tag| "tag-#{id * tag % 97}" } }
  end
  groups = JSON.parse(JSON.generate(records)).group_by { |record| record["id"] % 101 }
  total += groups.sum do |_, group|
    group.map { |record| "<li>#{record['title'].upcase} #{record['tags'].join(', ')}</li>" }.join.size
  end
end
puts total
