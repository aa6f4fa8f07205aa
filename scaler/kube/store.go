package kube

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	stateKey = "state.json.gz"
	// StateLimit keeps the ConfigMap well under the 1 MiB that Kubernetes allows.
	StateLimit = 768 << 10
)

var configMaps = Resource{Version: "v1", Plural: "configmaps"}

type configMap struct {
	metav1.TypeMeta
	Metadata   metav1.ObjectMeta `json:"metadata,omitzero"`
	BinaryData map[string][]byte `json:"binaryData"`
}

// Store keeps the core's memory under one key of a ConfigMap. It leaves other keys alone.
type Store struct {
	Client *Client
	Name   Name
}

// Needs lists the store's permissions.
func (s *Store) Needs(ctx context.Context) ([]Permission, error) {
	name, err := s.Name(ctx)
	return []Permission{
		{Verb: "get", Resource: configMaps, Name: name},
		{Verb: "patch", Resource: configMaps, Name: name},
		{Verb: "create", Resource: configMaps},
	}, err
}

// Load returns nil when nothing has been stored.
func (s *Store) Load(ctx context.Context) ([]byte, error) {
	name, err := s.Name(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := Get[configMap](ctx, s.Client, configMaps, name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return stored.BinaryData[stateKey], err
}

// Save replaces the stored state.
func (s *Store) Save(ctx context.Context, data []byte) error {
	name, err := s.Name(ctx)
	if err != nil {
		return err
	}
	if len(data) > StateLimit {
		return fmt.Errorf("the state takes %d KiB, and a ConfigMap is given at most %d: set FLINKSCALER_STATE to a folder on a volume", len(data)>>10, StateLimit>>10)
	}
	object := holding(data)
	err = Patch(ctx, s.Client, configMaps, name, types.MergePatchType, object)
	if apierrors.IsNotFound(err) {
		object.Metadata = ownMetadata(name)
		_, err = Create(ctx, s.Client, configMaps, object)
	}
	return err
}

// SetAside copies data to a ConfigMap of its own, since two states might not fit into one.
func (s *Store) SetAside(ctx context.Context, data []byte) (where string, err error) {
	name, err := s.Name(ctx)
	if err != nil {
		return "", err
	}
	object := holding(data)
	stem := strings.TrimRight(fmt.Sprintf("%.230s", name), ".-") // a name has at most 253 characters
	object.Metadata = ownMetadata(fmt.Sprintf("%s-damaged-%.4x", stem, sha256.Sum256(data)))
	if _, err := Create(ctx, s.Client, configMaps, object); err != nil && !apierrors.IsAlreadyExists(err) {
		return "", err
	}
	return "configmap/" + object.Metadata.Name, nil
}

func holding(data []byte) configMap {
	return configMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, BinaryData: map[string][]byte{stateKey: data}}
}
