package wire

import (
	"fmt"

	fast "github.com/planetscale/vtprotobuf/types/known/structpb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
)

// Codec is gRPC's protobuf codec, but for a message's property maps. They are
// nearly all of the traffic, and the standard codec walks maps by reflection.
type Codec struct{}

// Name is that of the codec that it stands in for.
func (Codec) Name() string { return "proto" }

// Marshal encodes a protobuf message.
func (Codec) Marshal(v any) (encoded []byte, err error) {
	message, err := reflected(v)
	if err != nil {
		return nil, err
	}
	rest := message.New()
	for field, content := range message.Range {
		if !holdsProperties(field) {
			rest.Set(field, content)
			continue
		}
		properties, err := (*fast.Struct)(content.Message().Interface().(*structpb.Struct)).MarshalVT()
		if err != nil {
			return nil, err
		}
		encoded = protowire.AppendBytes(protowire.AppendTag(encoded, field.Number(), protowire.BytesType), properties)
	}
	return proto.MarshalOptions{}.MarshalAppend(encoded, rest.Interface())
}

// Unmarshal decodes into an empty protobuf message.
func (Codec) Unmarshal(data []byte, v any) error {
	message, err := reflected(v)
	for err == nil && len(data) > 0 {
		number, kind, length := protowire.ConsumeField(data)
		if length < 0 {
			return protowire.ParseError(length)
		}
		if field := message.Descriptor().Fields().ByNumber(number); kind == protowire.BytesType && holdsProperties(field) {
			properties, _ := protowire.ConsumeBytes(data[protowire.SizeTag(number):])
			err = (*fast.Struct)(message.Mutable(field).Message().Interface().(*structpb.Struct)).UnmarshalVT(properties)
		} else {
			err = proto.UnmarshalOptions{Merge: true}.Unmarshal(data[:length], message.Interface())
		}
		data = data[length:]
	}
	return err
}

func reflected(v any) (protoreflect.Message, error) {
	message, ok := v.(proto.Message)
	if !ok {
		return nil, fmt.Errorf("%T is not a protobuf message", v)
	}
	return message.ProtoReflect(), nil
}

func holdsProperties(field protoreflect.FieldDescriptor) bool {
	return field != nil && !field.IsList() && field.Message() != nil && field.Message().FullName() == "google.protobuf.Struct"
}
