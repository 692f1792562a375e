package vet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"keyward/internal/acl"
)

// This file says which claims of a JWT an auth method refuses, whatever its binding rules are.

var (
	errTooEarly = errors.New("the JWT is not valid yet")
	errExpired  = errors.New("the JWT has expired")
)

var timeClaims = []string{"iat", "nbf", "exp"}

// checkClaims has two ways, because Consul gives a method with discovery to another library.
func checkClaims(config acl.Config, claims map[string]any, now time.Time) error {
	if err := checkTexts(claims); err != nil {
		return err
	}
	bound := get[[]string](config, "BoundAudiences")
	audiences, _ := claimTexts("aud", claims["aud"]) // there may be none
	if len(bound) > 0 && !slices.ContainsFunc(audiences, func(one string) bool { return slices.Contains(bound, one) }) {
		return fmt.Errorf("its audiences %q have none of the auth method's bound_audiences %q", audiences, bound)
	}
	if provider := get[string](config, "OIDCDiscoveryURL"); provider != "" {
		return checkDiscovered(provider, claims, now)
	}
	switch issuer := get[string](config, "BoundIssuer"); {
	case issuer != "" && claims["iss"] != issuer:
		return fmt.Errorf("its issuer is not %q, which the auth method demands", issuer)
	case len(bound) == 0 && len(audiences) > 0:
		return errors.New("it has an audience, and the auth method has no bound_audiences")
	}
	return checkTimes(config, claims, now)
}

// checkTexts is about the standard claims that Consul cannot read unless they are text.
func checkTexts(claims map[string]any) error {
	for _, name := range []string{"iss", "sub", "aud"} {
		values, isList := claims[name].([]any)
		if !isList || name != "aud" {
			values = []any{claims[name]}
		}
		for _, value := range values {
			if _, isText := value.(string); !isText && value != nil {
				return fmt.Errorf("its %s is no text", name)
			}
		}
	}
	return nil
}

// checkDiscovered goes by neither bound_issuer nor the leeways. A time may be a number in quotes.
func checkDiscovered(provider string, claims map[string]any, now time.Time) error {
	const google = "accounts.google.com" // its JWTs may lack the scheme
	if issuer := claims["iss"]; issuer != provider && (issuer != google || provider != "https://"+google) {
		return fmt.Errorf("its issuer is not %q, which is the auth method's oidc_discovery_url", provider)
	}
	times := map[string]float64{}
	for _, name := range timeClaims {
		var seconds float64
		err := json.Unmarshal(fmt.Append(nil, claims[name]), &seconds)
		if err != nil && claims[name] != nil {
			return fmt.Errorf("its %s is no number", name)
		}
		times[name] = seconds
	}
	switch {
	case claims["exp"] == nil:
		return errors.New("it has no exp, which a method with oidc_discovery_url demands")
	case float64(now.Unix()) >= times["exp"]:
		return errExpired
	case float64(now.Add(time.Minute).Unix()) < times["nbf"]:
		return errTooEarly
	}
	return nil
}

// checkServiceAccountTimes is what Kubernetes checks. The older form of its tokens has no times.
func checkServiceAccountTimes(claims map[string]any, now time.Time) error {
	const leeway = time.Minute
	if end, hasEnd := claims["exp"].(float64); hasEnd && float64(now.Add(-leeway).Unix()) > end {
		return errExpired
	}
	if start, _ := claims["nbf"].(float64); float64(now.Add(leeway).Unix()) < start {
		return errTooEarly
	}
	return nil
}

// checkTimes fills in a missing time from the others, as Consul does.
func checkTimes(config acl.Config, claims map[string]any, now time.Time) error {
	const forSkew, forMissingTime = time.Minute, 150 * time.Second
	leeway := func(key string, byDefault time.Duration) float64 {
		return max(0, cmp.Or(get[time.Duration](config, key), byDefault).Seconds())
	}
	for _, name := range timeClaims {
		if _, isNumber := claims[name].(float64); !isNumber && claims[name] != nil {
			return fmt.Errorf("its %s is no number", name)
		}
	}
	issued, _ := claims["iat"].(float64)
	start, _ := claims["nbf"].(float64)
	end, _ := claims["exp"].(float64)
	if issued == 0 && start == 0 && end == 0 {
		return errors.New("it has none of the times iat, nbf and exp")
	}
	end = cmp.Or(end, max(issued, start)+leeway("ExpirationLeeway", forMissingTime))
	start = cmp.Or(start, issued, end-leeway("NotBeforeLeeway", forMissingTime))
	switch seconds, skew := float64(now.Unix()), leeway("ClockSkewLeeway", forSkew); {
	case seconds+skew < max(start, issued):
		return errTooEarly
	case seconds-skew > end:
		return errExpired
	}
	return nil
}
