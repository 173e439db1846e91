apiVersion: v1
kind: Namespace
metadata: {name: not-a-definition}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.toy-shop.example.test}
spec:
  group: toy-shop.example.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [size]
              properties:
                size: {type: integer, description: How many parts it has.}
                colour: {type: string}
                port: {x-kubernetes-int-or-string: true}
                extras: {type: object, x-kubernetes-preserve-unknown-fields: true}
                parts:
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string}
                      tags: {type: object, additionalProperties: {type: string}}
            status:
              type: object
              properties:
                phase: {type: string}
    - {name: v1beta1, served: true, storage: false, schema: *schema}
    - {name: v1alpha1, served: false, storage: false, schema: *schema}
