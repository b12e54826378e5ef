package terraformresources

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
)

// rdsAPI is what the paginators get in place of a client, which would make the linker keep every
// operation of RDS.
type rdsAPI struct{ config aws.Config }

func (a rdsAPI) DescribeDBEngineVersions(ctx context.Context, in *rds.DescribeDBEngineVersionsInput, opts ...func(*rds.Options)) (*rds.DescribeDBEngineVersionsOutput, error) {
	return rds.NewFromConfig(a.config).DescribeDBEngineVersions(ctx, in, opts...)
}

func (a rdsAPI) DescribeDBParameters(ctx context.Context, in *rds.DescribeDBParametersInput, opts ...func(*rds.Options)) (*rds.DescribeDBParametersOutput, error) {
	return rds.NewFromConfig(a.config).DescribeDBParameters(ctx, in, opts...)
}
