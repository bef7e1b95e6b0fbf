// Package shipping tests what users install: the chart, the CRD and the compose
// file. It needs no container engine: pods are stood in for by processes that
// have the rendered arguments, variables and service accounts.
package shipping
