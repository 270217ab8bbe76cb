"""A made-up operators.json, with the raw control character that Paddle's dumper lets through."""

DUMP = """[
{
 "type" : "swirl",
 "comment" : "\\n      Swirl operator.\\n\\n      $$\x07lpha \\\\cdot \\"X\\"$$\\n    ",
 "inputs" : [
 { "name" : "X", "comment" : "(Tensor) Données", "duplicable" : 1, "intermediate" : 0 } ],
 "outputs" : [ { "name" : "Out", "comment" : "", "duplicable" : 0, "intermediate" : 1 } ],
 "attrs" : [
 { "name" : "turns", "type" : "int array", "comment" : "How many. ", "generated" : 0 },
 { "name" : "body", "type" : "block id", "comment" : "", "generated" : 1 },
 { "name" : "op_role", "type" : "int", "comment" : "", "generated" : 0 } ]
},{
 "type" : "idle",
 "comment" : "\\nTODO: Documentation of idle op.\\n",
 "inputs" : [  ], "outputs" : [  ], "attrs" : [  ]
}]
"""
