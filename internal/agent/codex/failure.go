package codex

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"nightshift/internal/agent"
)

type turnError struct {
	Message string    `json:"message"`
	Details string    `json:"additionalDetails"`
	Info    errorInfo `json:"codexErrorInfo"`
}

// errorInfo comes as a name, or as an object with a name for its only key.
type errorInfo struct {
	name   string
	status int // HTTP, or zero
}

func (e *errorInfo) UnmarshalJSON(data []byte) error {
	var named map[string]struct {
		Status int `json:"httpStatusCode"`
	}
	if json.Unmarshal(data, &e.name) != nil {
		_ = json.Unmarshal(data, &named) // an unknown form is an unknown error
	}
	for name, detail := range named {
		e.name, e.status = name, detail.Status
	}
	return nil
}

func (e turnError) failure(resetsAt time.Time) *agent.Failure {
	detail := agent.Detail(cmp.Or(e.Message, "the turn failed"))
	failure := agent.Fail(name, e.kind(), "%s", detail)
	switch failure.Kind {
	case agent.Auth:
		if strings.Contains(e.Message, noRefresh) {
			detail = "status 401"
		}
		return rejectedLogin(detail)
	case agent.OutOfQuota:
		failure.ResetsAt = resetsAt
	default:
	}
	return failure
}

func (e turnError) kind() agent.FailureKind {
	switch e.Info.name {
	case "unauthorized":
		return agent.Auth
	case "usageLimitExceeded", "apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded":
		return agent.OutOfQuota
	case "contextWindowExceeded":
		return agent.ContextFull
	case "serverOverloaded", "rateLimitExceeded", "internalServerError", "flexUnavailable", "policyCapacityUnavailable":
		return agent.Unavailable
	case "httpConnectionFailed", "responseStreamConnectionFailed", "responseStreamDisconnected", "responseTooManyFailedAttempts":
		return kindOfStatus(e.Info.status)
	}
	// These have no code, and only Codex's own message tells them apart.
	switch {
	case strings.HasPrefix(e.Message, "Missing environment variable"), strings.Contains(e.Message, noRefresh),
		strings.Contains(e.Message, "workspace routing discovery unauthorized"):
		return agent.Auth
	case strings.HasPrefix(e.Message, "stream disconnected before completion: idle timeout"):
		return agent.Stalled
	case strings.HasPrefix(e.Message, "stream disconnected"):
		return agent.Unavailable
	}
	return agent.TurnFailed
}

func kindOfStatus(status int) agent.FailureKind {
	switch {
	case status == http.StatusUnauthorized:
		return agent.Auth
	case status == 0, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return agent.Unavailable
	}
	return agent.TurnFailed
}

func rejectedLogin(detail string) *agent.Failure {
	return agent.Fail(name, agent.Auth, "its login was rejected (%s); %s, or check the provider's key", detail, loginHint)
}
