package query

// Op says what an [Expr] computes.
type Op uint8

// The operations. Unless noted, Args holds the operands from left to right.
const (
	OpLiteral   Op = iota // Value
	OpName                // Name, a reference as written
	OpField               // an attribute of the target; see [Bind]
	OpSelect              // Args[0].Name
	OpIndex               // Args[0][Args[1]]
	OpList                // {Args...}
	OpRecord              // [Args...], each an OpAttribute
	OpAttribute           // Name = Args[0], only inside an OpRecord
	OpCall                // Name(Args...)

	OpNot    // !
	OpNeg    // unary -
	OpPlus   // unary +
	OpBitNot // ~

	OpAnd // &&, with two or more Args
	OpOr  // ||, with two or more Args

	OpEq   // ==
	OpNe   // !=
	OpLt   // <
	OpLe   // <=
	OpGt   // >
	OpGe   // >=
	OpIs   // =?=
	OpIsnt // =!=

	OpAdd // +
	OpSub // -
	OpMul // *
	OpDiv // /
	OpMod // %

	OpBitAnd             // &
	OpBitOr              // |
	OpBitXor             // ^
	OpShiftLeft          // <<
	OpShiftRight         // >>
	OpShiftRightUnsigned // >>>

	OpCond  // Args[0] ? Args[1] : Args[2]
	OpElvis // Args[0] ?: Args[1]
)

// Expr is a node of a syntax tree. Trees come from [Parse] and [Bind], or are
// built by hand. They may share nodes, so treat them as immutable.
type Expr struct {
	Op    Op
	Name  string
	Value Value
	Args  []*Expr
	Pos   int // byte offset in the parsed text
}

// Ad is the target that an expression is evaluated against.
type Ad interface {
	// Attribute returns the named attribute, or the zero Value if there is
	// none. The name is in lower case. In a tree from [Bind] it may be a
	// dotted path such as "bench.hs06".
	Attribute(name string) Value
}
