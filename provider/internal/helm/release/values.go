package release

import (
	"cmp"

	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/release/common"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
)

// values returns the revision's own values, by Helm's rules for an upgrade. With reuseValues, the chart's defaults are the old ones too.
func (d *deployment) values(installs bool, chart *helm.Chart) (_ map[string]any, err error) {
	values := helm.MergeValues(nil, d.spec.Values)
	if installs || d.spec.ResetValues {
		return values, nil
	}
	current := cmp.Or(d.history.deployed(), d.history.last())
	if d.spec.ReuseValues {
		chart.Values, err = valuesutil.CoalesceValues(current.Chart, current.Config)
	}
	if d.spec.ReuseValues || (len(values) == 0 && !d.hadValues()) {
		values = helm.MergeValues(current.Config, values)
	}
	return values, err
}

// hadValues reports whether the deployed values may be the program's. Given
// none, Helm keeps those, which would undo the removal of a program's last value.
func (d *deployment) hadValues() bool {
	if d.old == nil || d.old.Status.Status != common.StatusDeployed.String() {
		return true
	}
	values, _ := d.old.Inputs["values"].(map[string]any)
	return len(values) > 0
}
