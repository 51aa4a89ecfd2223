package sarif

// The part of SARIF 2.1.0 that is written, named as in its JSON schema.

const (
	schemaURI    = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	sarifVersion = "2.1.0"
)

type document struct {
	Version string `json:"version"`
	Schema  string `json:"$schema"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool               tool                        `json:"tool"`
	Invocations        []invocation                `json:"invocations"`
	OriginalURIBaseIDs map[string]artifactLocation `json:"originalUriBaseIds,omitempty"`
	Results            []result                    `json:"results"`
}

type tool struct {
	Driver toolComponent `json:"driver"`
}

type toolComponent struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Rules   []rule `json:"rules"`
}

type rule struct {
	ID               string  `json:"id"`
	ShortDescription message `json:"shortDescription"`
	FullDescription  message `json:"fullDescription"`
	Help             message `json:"help"`
}

type message struct {
	Text string `json:"text"`
}

type invocation struct {
	ExecutionSuccessful bool           `json:"executionSuccessful"`
	Notifications       []notification `json:"toolExecutionNotifications,omitempty"`
}

type notification struct {
	Level   string  `json:"level"`
	Message message `json:"message"`
}

type result struct {
	RuleID              string       `json:"ruleId"`
	RuleIndex           int          `json:"ruleIndex"`
	Level               string       `json:"level"`
	Message             message      `json:"message"`
	Locations           []location   `json:"locations"`
	PartialFingerprints fingerprints `json:"partialFingerprints"`
	Properties          properties   `json:"properties"`
}

type location struct {
	PhysicalLocation physicalLocation `json:"physicalLocation"`
}

type physicalLocation struct {
	ArtifactLocation artifactLocation `json:"artifactLocation"`
	Region           region           `json:"region,omitzero"`
	ContextRegion    region           `json:"contextRegion,omitzero"`
}

type artifactLocation struct {
	URI       string `json:"uri"`
	URIBaseID string `json:"uriBaseId,omitempty"`
}

type region struct {
	StartLine int             `json:"startLine"`
	EndLine   int             `json:"endLine"`
	Snippet   artifactContent `json:"snippet,omitzero"`
}

type artifactContent struct {
	Text string `json:"text"`
}

type fingerprints struct {
	// The one key by which GitHub follows an alert from run to run.
	PrimaryLocationLineHash string `json:"primaryLocationLineHash"`
}

type properties struct {
	ID       string `json:"id,omitempty"`
	Verified bool   `json:"verified"`
}
