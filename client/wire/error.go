package wire

// Error is the body of every reply that is not a success: a problem document as in RFC 9457.
type Error struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Detail names the cause, and the line or position where there is one.
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return e.Detail }
