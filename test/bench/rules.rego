# The benchmark's policy for conftest: the schema, the proposer's scope, the paperwork, the step limit and freshness.
package main

deny contains error.desc if {
	[_, errors] := json.match_schema(input, data.schema)
	some error in errors
}

key := concat("/", [input.flag.project, input.flag.environment, input.flag.name])

deny contains "not allowed" if not glob.match("storefront/*/*", ["/"], key)

deny contains concat(".", path) if {
	input.flag.environment == "production"
	some path in [["impact"], ["rollback", "condition"], ["agent", "session"]]
	object.get(input, path, null) == null
}

deny contains "step too large" if input.requested.percentage - input.expected.percentage > 25

fresh if data.flags[key] == input.expected

deny contains "stale" if not fresh
