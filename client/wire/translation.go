package wire

// Translation is the reply to POST /v1/translate.
type Translation struct {
	// Language is that of Text, the job file.
	Language string `json:"language"`
	Text     string `json:"text"`
	// Target has the id, site, host and queue of the target, if the job was written for one.
	Target Target `json:"target,omitempty"`
	// NotCarried lists what the original says and Text does not.
	NotCarried []string `json:"not_carried"`
	Warnings   []string `json:"warnings,omitempty"`
}
