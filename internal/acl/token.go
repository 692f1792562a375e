package acl

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/option"
)

// Token is a secret together with its access. Its ID is the accessor. Its name and its generation are stored
// in the marker. A token whose marker has no name goes by the one that recent releases of Consul store.
type Token struct {
	Meta
	Grants
	// Secret is empty until it has been read, and it stays empty if the caller may not see it.
	Secret string
	Local  bool
	// NativeName is Consul's own name for the token, if that is the only one that it has.
	NativeName string
	// AuthMethod is set on a token that a login made.
	AuthMethod string
	// Issuer is set on a made-up token that stands for all those of an issuer.
	Issuer string
	// Lifetime is the time from creation to expiry. A new token has at most one of the two, and a stored one
	// has both or neither.
	Lifetime  time.Duration
	ExpiresAt time.Time
	// MaybeLegacy marks a token that might be a legacy one. Only a full read can tell.
	MaybeLegacy bool
	// Legacy is set on a token of the legacy API, and holds its embedded rules.
	Legacy *Rules
	// Placeholder marks a legacy token that we made only to have a secret accepted that is not a UUID.
	Placeholder bool
}

// EmptyTokenAdvice explains why no option for a token may be empty.
const EmptyTokenAdvice = "Consul would read that as the agent's default token, so give a value or leave the option out"

var tokenInfo = kindInfo{
	key:       "token",
	listKey:   "tokens",
	newObject: func() Object { return &Token{} },
	idInJSON:  "AccessorID",
	fields: []*Field{
		{
			Option: option.Option{
				Name: "name", IfEmpty: "give a name, or leave it out",
				Doc: "A name that identifies the token. It is kept in a marker at the end of the description. " +
					"Where no marker has it, it matches the name that recent releases of Consul store. " +
					"The name `anonymous` means the built-in token.",
			},
			// An update renames the token too, but the planner does that, since "anonymous" is no stored name.
			CreateOnly: true,
			Cosmetic:   true,
			Value:      stored(text, nameOf),
		},
		{
			Option: option.Option{
				Name: "accessor_id", IfEmpty: EmptyTokenAdvice,
				Doc: "The token's accessor, or `anonymous`. It identifies the token, and it cannot change.",
			},
			JSON:       "AccessorID",
			CreateOnly: true,
			Unlisted:   true,
			Value:      stored(accessorValue, func(t *Token) *string { return &t.ID }),
		},
		{
			Option: option.Option{
				Name: "secret_id", Secret: true, IfEmpty: EmptyTokenAdvice,
				Doc: "The token's secret. It identifies the token, and it cannot change. Omit it to have one made.",
			},
			JSON:       "SecretID",
			CreateOnly: true,
			Unlisted:   true,
			Value:      stored(text, func(t *Token) *string { return &t.Secret }),
		},
		DescriptionField,
		ownerField,
		displacedField,
		{
			Option: option.Option{
				Name: "generation", Min: 1,
				Doc: "Raise this to create a new token of the same name beside the old ones, which keep getting " +
					"the same links. If it is omitted, the newest generation is meant.",
			},
			CreateOnly: true,
			Value:      stored(generationValue, func(t *Token) *int { return &t.Marker.Generation }),
		},
		{
			Option:   option.Option{Name: "native_name"},
			Cosmetic: true,
			Value:    stored(text, func(t *Token) *string { return &t.NativeName }),
		},
		ReplacedByField,
		LocalField,
		LifetimeField,
		ExpiryField,
		policiesField,
		rolesField,
		servicesField,
		nodesField,
		templatesField,
		{Option: option.Option{Name: "legacy"}, Value: stored(legacyFlag, legacyRulesOf)},
		{Option: option.Option{Name: "legacy_rules"}, Value: stored(ruleText, legacyRulesOf)},
	},
}

// The fields of a token that other code refers to.
var (
	LocalField = &Field{
		Option:     option.Option{Name: "local", Doc: "Whether the token is valid in one datacenter only. It cannot change."},
		JSON:       "Local",
		AlwaysSent: true,
		CreateOnly: true,
		Value:      stored(boolean, func(t *Token) *bool { return &t.Local }),
	}
	// ReplacedByField is also on the policy of a consul_acl token.
	ReplacedByField = &Field{
		Option:   option.Option{Name: "replaced_by"},
		Cosmetic: true,
		Value:    stored(generationValue, func(o Object) *int { return &o.Base().Marker.ReplacedBy }),
	}
	LifetimeField = &Field{
		Option: option.Option{
			Name: "expiration_ttl", IfEmpty: "give a lifetime, or 0s for none",
			Doc: "How long a new token lives, such as `8h`. It must be at least `1m`, and before Consul 1.16 " +
				"at most `24h`. Once the token has expired, the next run makes a new one.",
		},
		JSON:       "ExpirationTTL",
		CreateOnly: true,
		Value:      stored(duration, func(t *Token) *time.Duration { return &t.Lifetime }),
	}
	ExpiryField = &Field{
		Option: option.Option{
			Name: "expires_at", IfEmpty: "give a time, or leave it out",
			Doc: "When the token expires, in RFC 3339, such as `2030-01-31T18:00:00Z`. From the last minute before that " +
				"on, a missing token is not made again. It can change only in a new `generation`.",
		},
		JSON:       "ExpirationTime",
		CreateOnly: true,
		Value:      stored(instant, func(t *Token) *time.Time { return &t.ExpiresAt }),
	}
)

func legacyRulesOf(t *Token) **Rules { return &t.Legacy }

// accessorType sends no temporary ID to the server.
type accessorType struct{ textType }

var accessorValue valueType[string] = accessorType{}

func (accessorType) encode(id string) any { return knownID(id) }

func knownID(id string) string {
	if IsPlanned(id) {
		return ""
	}
	return id
}

// generationType counts from 1, which means the same as none.
type generationType struct{ scalar[int] }

var generationValue valueType[int] = generationType{}

func (generationType) option() option.Type[int]    { return option.Int }
func (generationType) decode(j gjson.Result) int   { return int(j.Int()) }
func (generationType) isEmpty(generation int) bool { return generation <= 1 }
func (generationType) equal(a, b int) bool         { return max(a, 1) == max(b, 1) }

// legacyType shows that a token is a legacy one, even if it has no rules.
type legacyType struct{ rulesType }

var legacyFlag valueType[*Rules] = legacyType{}

func (legacyType) isEmpty(r *Rules) bool        { return r == nil }
func (legacyType) describe(_, _ *Rules) display { return display{inline: "true"} }

// Kind is TokenKind.
func (*Token) Kind() Kind { return TokenKind }

// IsLocal reports whether the token is valid in one datacenter only.
func (t *Token) IsLocal() bool { return t.Local }

// Label is the token's name, or else its description, or else its accessor.
func (t *Token) Label() string {
	switch {
	case t.ID == AnonymousID:
		return Anonymous
	case Reveals(cmp.Or(t.Name, t.Description), t.Secret):
		return Hidden
	case IsPlanned(t.ID):
		return cmp.Or(t.Name, t.Description, "(unnamed)")
	}
	return cmp.Or(t.Name, t.Description, t.ID)
}

// StoredDescription is the description followed by the marker, which holds the name.
func (t *Token) StoredDescription() string {
	marker := t.Marker
	if t.Name != t.NativeName {
		marker.Name = t.Name
	}
	return marker.Join(t.Description)
}

func (t *Token) uses(e *Estate) []Object {
	if t.AuthMethod == "" {
		return t.linked(e)
	}
	return append(t.linked(e), e.Named(AuthMethodKind, t.AuthMethod))
}

func (t *Token) authMethodName() string { return t.AuthMethod }

func (t *Token) valueFeatures() []Feature {
	if t.NeedsPlaceholder() {
		return []Feature{FreeTextSecret}
	}
	return nil
}

func (t *Token) finishDecoding(j gjson.Result) {
	var name string
	var created time.Time
	var saysLegacy bool
	for key, value := range j.ForEach { // one pass, since a list can have many thousands of tokens
		switch key.Str {
		case "Name":
			name = value.Str
		case "AuthMethod":
			t.AuthMethod = value.Str
		case "CreateTime":
			created = value.Time()
		case "Legacy":
			saysLegacy = saysLegacy || value.Bool()
		case "Rules":
			saysLegacy = saysLegacy || value.Str != ""
		}
	}

	t.takeNameFromMarker()
	if t.Name == "" {
		t.NativeName = name
		t.Name = t.NativeName
	}
	if t.Secret == Hidden {
		t.Secret = ""
	}
	if !t.ExpiresAt.IsZero() {
		t.Lifetime = t.ExpiresAt.Sub(created).Round(time.Second)
	}
	// The legacy API sets no creation time, and it links only a management token to a policy.
	hasLegacyLinks := t.Count() == 0 || t.Count() == 1 && t.IsManagement()
	t.MaybeLegacy = saysLegacy || hasLegacyLinks && created.IsZero()
}

func (t *Token) takeNameFromMarker() {
	t.Name, t.NativeName = t.Marker.Name, ""
	t.Marker.Name = ""
}

// ByName groups the tokens that have a name. Consul's own name for a token counts only if no marker has that name.
func ByName(tokens []*Token) map[string][]*Token {
	byName, native := map[string][]*Token{}, map[string][]*Token{}
	for _, token := range tokens {
		switch token.Name {
		case "":
		case token.NativeName:
			native[token.Name] = append(native[token.Name], token)
		default:
			byName[token.Name] = append(byName[token.Name], token)
		}
	}
	maps.Copy(native, byName)
	return native
}

// Generation counts from 1.
func (t *Token) Generation() int { return max(1, t.Marker.Generation) }

// HasOwnPolicy reports whether the token links to a policy that consul_acl has made for it.
func (t *Token) HasOwnPolicy() bool {
	return slices.ContainsFunc(t.Policies, func(link Link) bool { return link.Name == OwnPolicyName(t.ID) })
}

// IsNamelessGeneration reports whether the token has been rotated without a name, as consul_acl does it.
func (t *Token) IsNamelessGeneration() bool {
	return t.Name == "" && (t.Generation() > 1 || t.Marker.ReplacedBy > 1)
}

// AreGenerations reports whether some tokens of one name or description, oldest first, stand for one token.
func AreGenerations(tokens []*Token) bool {
	for i := 1; i < len(tokens); i++ {
		older, newer := tokens[i-1], tokens[i]
		isRotated := newer.IsNamelessGeneration() && older.HasOwnPolicy() && older.Generation() < newer.Generation()
		if older.Name != newer.Name || newer.Name == "" && !isRotated {
			return false
		}
	}
	return true
}

// Created is zero for a token that is not stored, and for a legacy one.
func (t *Token) Created() time.Time { return gjson.Get(t.Raw, "CreateTime").Time() }

// WasEdited reports whether somebody has updated the token since it was made.
func (t *Token) WasEdited() bool {
	return gjson.Get(t.Raw, "ModifyIndex").Uint() > gjson.Get(t.Raw, "CreateIndex").Uint()
}

// MinLifetime is the shortest that Consul gives a token.
const MinLifetime = time.Minute

// Expires reports whether the token has an end.
func (t *Token) Expires() bool { return t.Lifetime != 0 || !t.ExpiresAt.IsZero() }

// IsOver reports whether it is too late to make a token that has a time of expiry.
func (t *Token) IsOver(now time.Time) bool {
	return !t.ExpiresAt.IsZero() && t.ExpiresAt.Sub(now) <= MinLifetime
}

// IsManagement reports whether the token links to global-management.
func (t *Token) IsManagement() bool {
	return slices.ContainsFunc(t.Policies, func(l Link) bool { return l.ID == ManagementID })
}

// HasLegacyAccess reports whether embedded rules give the token its access. The
// server ignores them as soon as the token has a link.
func (t *Token) HasLegacyAccess() bool {
	return t.Legacy != nil && !t.Legacy.Set().Empty() && t.Count() == 0
}

// NeedsPlaceholder reports whether the token is new and has a secret that only the legacy API accepts.
func (t *Token) NeedsPlaceholder() bool { return !t.IsStored() && t.Secret != "" && !IsUUID(t.Secret) }
