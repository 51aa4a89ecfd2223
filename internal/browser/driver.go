package browser

import "errors"

func beDriver() error { return errors.ErrUnsupported }
